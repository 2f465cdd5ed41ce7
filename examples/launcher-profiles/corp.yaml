# Applies to a request that says profiles: [corp]. It holds no cluster field, so it
# also serves as additions for Karpenter or a managed node group.
options:
  proxy:
    httpsProxy: http://proxy.corp.example:3128
    noProxy: [.corp.example]
  trustedCAs:
    - |
      -----BEGIN CERTIFICATE-----
      MIHlMIGYoAMCAQICAQEwBQYDK2VwMBIxEDAOBgNVBAMMB2V4YW1wbGUwHhcNMjYx
      MjI1MDM1MjI1WhcNNDYxMjIwMDM1MjI1WjASMRAwDgYDVQQDDAdleGFtcGxlMCow
      BQYDK2VwAyEAqMrkQItptYJQiEXaqp5cR7/hSGZNFC/S06CqZ/yS5DSjEzARMA8G
      A1UdEwEB/wQFMAMBAf8wBQYDK2VwA0EAREarFvsrhyXL8pLK6jQ8uGyeRrMCYxhc
      d1j7bwerDaLhy+dXpV+bY5vqVbbYv6Ccycpk+G+6mASsTC7shbDWAw==
      -----END CERTIFICATE-----
  registries:
    - name: docker.io
      mirrors: [https://mirror.corp.example]
