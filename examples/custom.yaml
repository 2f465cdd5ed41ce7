# Any other image. The data comes back byte for byte.
customUserData: |
  #!/bin/bash
  /opt/site/join-cluster
