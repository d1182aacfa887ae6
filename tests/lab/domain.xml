<domain type="kvm">
  <name>counted</name>
  <memory unit="MiB">16</memory>
  <os>
    <type arch="x86_64" machine="pc">hvm</type>
    <loader type="rom">/work/counted-exits.rom</loader>
  </os>
  <devices>
    <controller type="usb" model="none"/>
    <memballoon model="none"/>
  </devices>
</domain>
