name: A result from my machine
description: Send the figures of a CPU that is not yet in the manual's table.
title: "Result: "
body:
  - type: textarea
    id: block
    attributes:
      label: The block
      description: >-
        Run `./vmm doctor --self-test` on an idle machine, which takes about a minute. Paste the lines from
        `exitbench-result` to `exitbench-end`. They name the CPU and the kernel's version, and nothing personal.
      render: text
    validations:
      required: true
  - type: input
    id: credit
    attributes:
      label: The name to credit, if you want one
  - type: checkboxes
    id: consent
    attributes:
      label: Publication
      options:
        - label: The block may be kept in the folder `results`, under the project's licence.
          required: true
