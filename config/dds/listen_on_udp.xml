<?xml version="1.0" encoding="UTF-8"?>
<!-- A Fast DDS profile: receive on the usual UDP port only, so that no peer sends through shared memory. -->
<dds xmlns="http://www.eprosima.com">
  <profiles>
    <participant profile_name="pmda_listen_on_udp" is_default_profile="true">
      <rtps>
        <defaultUnicastLocatorList>
          <locator><udpv4/></locator>
        </defaultUnicastLocatorList>
      </rtps>
    </participant>
  </profiles>
</dds>
