# Copies the static binary to every host, watches its VMs, measures, and brings the results back.
#   ansible-playbook -i INVENTORY scripts/fleet.yml [-b] [-e exitbench_options=--time=10]
#   exitbench explain fleet/*.json
- name: Measure mitigation costs with exitbench
  hosts: all
  gather_facts: false
  vars:
    here: "{{ lookup('env', 'PWD') }}"
    built: "{{ here }}/dist/exitbench"
    exitbench_binary: "{{ built if built is file else lookup('pipe', 'command -v exitbench') }}"
    exitbench_results: "{{ here }}/fleet"
    exitbench_options: ""
    exitbench_watch_options: --time=30
  tasks:
    - name: Make a working folder
      ansible.builtin.tempfile:
        state: directory
        suffix: .exitbench
      register: work

    - block:
        - name: Copy the binary
          ansible.builtin.copy:
            src: "{{ exitbench_binary }}"
            dest: "{{ work.path }}/exitbench"
            mode: "0755"

        # First, so that the measurement's own VMs are not among those watched.
        - name: Watch the running VMs
          ansible.builtin.command:
            argv: "{{ [work.path + '/exitbench', 'watch'] + exitbench_watch_options.split() + ['--save=' + work.path + '/watch.json'] }}"
          register: watch
          changed_when: false
          failed_when: watch.rc not in [0, 77]

        - name: Say why a host has no watch
          ansible.builtin.debug:
            msg: "{{ watch.stderr }}"
          when: watch.rc != 0

        - name: Collect the watch
          ansible.builtin.fetch:
            src: "{{ work.path }}/watch.json"
            dest: "{{ exitbench_results }}/{{ inventory_hostname }}.watch.json"
            flat: true
          when: watch.rc == 0

        - name: Measure
          ansible.builtin.command:
            argv: "{{ [work.path + '/exitbench'] + exitbench_options.split() + ['--save=' + work.path + '/result.json'] }}"
          register: run
          changed_when: false
          # With status 77 a named row cannot run on this host; a report means that the others did.
          failed_when: run.rc != 0 and not (run.rc == 77 and run.stdout)

        - name: Collect the result
          ansible.builtin.fetch:
            src: "{{ work.path }}/result.json"
            dest: "{{ exitbench_results }}/{{ inventory_hostname }}.json"
            flat: true
      always:
        - name: Remove the working folder
          ansible.builtin.file:
            path: "{{ work.path }}"
            state: absent
