openapi: 3.1.0
info:
  title: userdata-server
  description: Returns the userdata that makes an EC2 instance join a Kubernetes cluster.
  version: "1"
paths:
  /v1/userdata/{family}:
    post:
      operationId: render
      summary: Render userdata. It has no side effects, and the same request gives the same bytes.
      description: Credentials are needed when the server has a clients file. A client certificate can stand in for the token.
      security: [{}, {bearer: []}]
      parameters:
        - name: family
          in: path
          required: true
          description: A family or an alias, in any letter case.
          schema:
            type: string
            enum: [eks, al2, nodeadm, al2023, bottlerocket, windows, windows2019, windows2022, windows2025, ignition, custom]
        - name: format
          in: query
          description: raw is what the node reads, base64 what the EC2 API takes, json the envelope, capi a Cluster API Secret.
          schema: {type: string, enum: [raw, base64, json, capi], default: raw}
        - name: delivery
          in: query
          description: pointer returns small userdata that makes the node fetch the rest at boot (ignition, eks).
          schema: {type: string, enum: [inline, pointer], default: inline}
        - name: expiresAt
          in: query
          description: When a pointer stops working. Needed with delivery=pointer.
          schema: {type: string, format: date-time}
        - name: compress
          in: query
          description: auto compresses only output that is over maxSize.
          schema: {type: string, enum: [never, auto, always], default: never}
        - name: maxSize
          in: query
          description: Bytes before base64. 0 lifts the limit.
          schema: {type: integer, minimum: 0, default: 16384}
        - name: strict
          in: query
          description: Warnings become errors.
          schema: {type: boolean, default: false}
        - name: dryRun
          in: query
          description: Fetches no secret. A placeholder stands in for each.
          schema: {type: boolean, default: false}
        - name: name
          in: query
          description: The Secret's name. Needed with format=capi.
          schema: {type: string}
        - name: namespace
          in: query
          description: The Secret's namespace, for format=capi.
          schema: {type: string}
      requestBody:
        required: true
        description: JSON or YAML, told apart by content whatever the Content-Type.
        content:
          application/json: &request
            schema: {$ref: "#/components/schemas/Request"}
          application/yaml: *request
      responses:
        "200":
          description: The userdata, in the format asked for.
          headers:
            Warning:
              description: One for each warning, as 299 - "text".
              schema: {type: string}
          content:
            application/json:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/Envelope"
                  - $ref: "#/components/schemas/ClusterAPISecret"
            text/plain: {}
            application/toml: {}
            application/vnd.coreos.ignition+json: {}
            application/gzip: {}
            application/octet-stream: {}
        "400":
          description: The body or the query can't be read.
          content: &problem
            application/problem+json:
              schema: {$ref: "#/components/schemas/Problem"}
        "401": {description: Unknown caller., content: *problem}
        "403": {description: The caller may not have a secret or a profile., content: *problem}
        "404": {description: Unknown family., content: *problem}
        "408": {description: The body took too long to arrive., content: *problem}
        "413": {description: The body is over 1 MiB., content: *problem}
        "422": {description: "Invalid options, output over maxSize, or a secret that is missing or denied by AWS.", content: *problem}
        "503": &unavailable
          description: Overload, or Secrets Manager or the Kubernetes API can't be reached.
          headers:
            Retry-After:
              required: true
              schema: {type: integer}
          content: *problem
  /v1/boot/{token}:
    get:
      operationId: boot
      summary: What a node fetches for delivery=pointer.
      parameters:
        - {name: token, in: path, required: true, schema: {type: string}}
      responses:
        "200":
          description: The whole userdata.
          content:
            text/plain: {}
            application/vnd.coreos.ignition+json: {}
        "403": {description: "The token is altered or expired, or its client has lost a grant.", content: *problem}
        "404": {description: The server has no pointer keys., content: *problem}
        "422": {description: The request no longer renders with today's profiles and secrets., content: *problem}
        "503": *unavailable
  /v1/families:
    get:
      operationId: families
      summary: The families, their aliases, and the options that each supports.
      responses:
        "200":
          description: The table that the server enforces.
          content:
            application/json:
              schema:
                type: object
                required: [families]
                properties:
                  families: {type: array, items: {$ref: "#/components/schemas/Family"}}
  /healthz:
    get:
      operationId: healthz
      summary: Passes while the process runs.
      responses:
        "200": &text {description: Plain text., content: {text/plain: {}}}
  /readyz:
    get:
      operationId: readyz
      summary: Fails once the server has begun to shut down.
      responses:
        "200": *text
        "503": {description: The server is shutting down., content: *problem}
  /metrics:
    get:
      operationId: metrics
      summary: Prometheus metrics.
      responses: {"200": *text}
  /openapi.json:
    get:
      operationId: openapi
      summary: This description.
      responses:
        "200": {description: OpenAPI 3.1., content: {application/json: {}}}
  /:
    get:
      operationId: help
      summary: A few lines of help.
      responses: {"200": *text}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer, description: A client's token or a Kubernetes ServiceAccount token.}
  schemas:
    Request:
      type: object
      additionalProperties: false
      description: A node's options. No field is required here, because a profile or the custom data may supply it.
      properties:
        clusterName: {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9_.-]*$"}
        clusterEndpoint: {type: string, description: The API server's https URL.}
        caBundle: {$ref: "#/components/schemas/Value", description: "The cluster's CA: PEM, or base64 of PEM."}
        clusterCIDR: {type: string, description: "The service range, IPv4 or IPv6. DNS is derived from it."}
        kubernetesVersion: {type: [string, number], description: "Such as \"1.33\". Turns on checks by version."}
        labels:
          type: object
          additionalProperties: {type: [string, number, boolean, "null"]}
        taints: {type: array, items: {$ref: "#/components/schemas/Taint"}}
        containerRuntime: {type: string, enum: [containerd, dockerd, crio]}
        kubeletConfig: {type: object, description: Any fields of KubeletConfiguration v1beta1.}
        kubeletFlags: &strings {type: array, items: {type: string}}
        awsENILimitedPodDensity: {type: boolean, default: true, description: False without maxPods means 110 pods.}
        instanceStorePolicy: {type: string, enum: [RAID0, RAID10, Mount]}
        bootstrapToken: {$ref: "#/components/schemas/Value", description: "TLS bootstrap instead of IAM (ignition, bottlerocket)."}
        customUserData: {$ref: "#/components/schemas/Value", description: In the family's own format. It is merged.}
        proxy:
          type: object
          additionalProperties: false
          properties:
            httpProxy: {type: string}
            httpsProxy: {type: string}
            noProxy: *strings
        trustedCAs: {type: array, items: {$ref: "#/components/schemas/Value"}}
        registries:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [name]
            properties:
              name: {type: string, description: "The host as it stands in image names, such as docker.io."}
              mirrors: *strings
              username: {type: string}
              password: {$ref: "#/components/schemas/Value"}
        files:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [path]
            properties:
              path: {type: string}
              content: {$ref: "#/components/schemas/Value"}
              mode: {type: string, description: "Octal. The default is \"0644\", or \"0600\" for a secret."}
        preBootstrap: {type: array, items: {type: string}, description: Scripts. If one fails the node doesn't join.}
        postBootstrap: {type: array, items: {type: string}, description: Scripts that run once kubelet has started.}
        profiles: {type: array, items: {type: string}, description: The server's profiles to apply. Later ones win.}
        bottlerocket:
          type: object
          additionalProperties: false
          properties:
            version: {type: string, description: "The OS release, such as 1.46.0."}
        ignition: {$ref: "#/components/schemas/Ignition"}
    Ignition:
      type: object
      additionalProperties: false
      properties:
        variant: {type: string, enum: [flatcar, fcos]}
        specVersion: {type: string, enum: [3.3.0, 3.4.0, 3.5.0, 3.6.0], default: 3.4.0}
        kubelet:
          type: object
          additionalProperties: false
          description: The kubelet to install. Without it the image's kubelet runs.
          properties:
            version: {type: string, description: Such as 1.33.4.}
            arch: {type: string, enum: [amd64, arm64], default: amd64}
            url: {type: string, description: Overrides the public source.}
            sha256: {type: string}
        units:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [name]
            properties:
              name: {type: string}
              contents: {type: string}
              enabled: {type: boolean}
        staticPods: {type: object, additionalProperties: {type: string}}
        manifests:
          type: object
          additionalProperties: false
          description: Applied once, when the API server answers.
          properties:
            kubeconfig: {type: string, description: A path on the node.}
            items:
              type: object
              additionalProperties:
                oneOf:
                  - type: string
                  - type: object
                    additionalProperties: false
                    required: [url, sha256]
                    properties:
                      url: {type: string}
                      sha256: {type: string}
        reportProgress: {type: boolean, description: Posts a Kubernetes Event when bootstrap ends.}
    Taint:
      oneOf:
        - {type: string, description: "key=value:Effect, or key:Effect."}
        - type: object
          additionalProperties: false
          required: [key, effect]
          properties:
            key: {type: string}
            value: {type: [string, number, boolean]}
            effect: {type: string, enum: [NoSchedule, PreferNoSchedule, NoExecute]}
    Value:
      oneOf:
        - type: string
        - type: object
          additionalProperties: false
          required: [secretRef]
          properties:
            secretRef:
              type: object
              additionalProperties: false
              required: [id]
              properties:
                id: {type: string, description: A secret's name or ARN.}
                jsonKey: {type: string}
                versionStage: {type: string}
                versionId: {type: string}
                region: {type: string}
                fetchOn: {type: string, enum: [server, node], default: server, description: "node is for files[].content."}
                endpoint: {type: string, description: "The Secrets Manager URL, with fetchOn: node."}
    Envelope:
      type: object
      required: [family, userDataBase64, size, sha256, warnings, profiles, autoscalerTags]
      properties:
        family: {type: string}
        userData: {type: string, description: Left out when it is binary.}
        userDataBase64: {type: string}
        size: {type: integer}
        sha256: {type: string}
        warnings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
        profiles: *strings
        autoscalerTags: {type: object, additionalProperties: {type: string}}
    ClusterAPISecret:
      type: object
      required: [apiVersion, kind, metadata, type, data]
      properties:
        apiVersion: {type: string}
        kind: {type: string}
        metadata: {type: object}
        type: {type: string}
        data:
          type: object
          required: [value, format]
          additionalProperties: {type: string}
    Finding:
      type: object
      required: [code, field, message]
      properties:
        code: {type: string, description: Stable. Releases may add codes.}
        field: {type: string}
        message: {type: string}
    Problem:
      type: object
      required: [type, title, status, detail]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        detail: {type: string}
        errors: {type: array, items: {$ref: "#/components/schemas/Finding"}}
    Family:
      type: object
      required: [name, aliases, options, compress, pointer]
      properties:
        name: {type: string}
        aliases: *strings
        options:
          type: array
          items:
            type: object
            required: [name]
            properties:
              name: {type: string}
              values: *strings
              note: {type: string}
        compress: {type: boolean}
        pointer: {type: boolean}
