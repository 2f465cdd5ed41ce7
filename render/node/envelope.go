package node

// Envelope is the server's answer for format=json. It holds no time or request
// id, so the same request gives the same envelope.
type Envelope struct {
	Family string `json:"family"`
	// UserData is left out when the userdata is binary.
	UserData string `json:"userData,omitempty"`
	// UserDataBase64 is what the EC2 API takes.
	UserDataBase64 string `json:"userDataBase64"`
	// Size and SHA256, in hex, are of the bytes before base64.
	Size     int       `json:"size"`
	SHA256   string    `json:"sha256"`
	Warnings []Finding `json:"warnings"`
	// Profiles names those applied, in order.
	Profiles []string `json:"profiles"`
	// AutoscalerTags tell cluster-autoscaler the node's labels and taints when
	// it scales a group up from zero.
	AutoscalerTags map[string]string `json:"autoscalerTags"`
}

// Problem is the body of the server's errors, as in RFC 9457.
type Problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
	// Errors lists the fields that are wrong, if any are.
	Errors []Finding `json:"errors,omitempty"`
}
