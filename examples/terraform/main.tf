terraform {
  required_providers {
    http = { source = "hashicorp/http", version = ">= 3.3" }
  }
}

variable "server" {
  default = "http://127.0.0.1:8080"
}

variable "request" {
  description = "A file with the node's options."
  default     = "../nodeadm.yaml"
}

data "http" "userdata" {
  url          = "${var.server}/v1/userdata/nodeadm?format=json"
  method       = "POST"
  request_body = file(var.request) # or jsonencode({ profiles = ["prod"], labels = { team = "payments" } })

  retry {
    attempts = 3
  }

  lifecycle {
    # The data source doesn't fail on a 4xx, and the error would become the userdata.
    postcondition {
      condition     = self.status_code == 200
      error_message = "userdata-server answered ${self.status_code}: ${self.response_body}"
    }
  }
}

# For aws_launch_template's user_data, which takes base64.
output "user_data" {
  value     = jsondecode(data.http.userdata.response_body).userDataBase64
  sensitive = true
}

output "warnings" {
  value = jsondecode(data.http.userdata.response_body).warnings
}
