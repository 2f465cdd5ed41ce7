apiVersion: v2
name: userdata-server
description: Renders the userdata that makes an EC2 instance join a Kubernetes cluster
type: application
version: 0.1.0
appVersion: v0.1.0
kubeVersion: ">=1.27.0-0"
keywords: [aws, ec2, userdata, bootstrap, autoscaling]
