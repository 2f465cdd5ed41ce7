package node

// Imported is the answer to import.
type Imported struct {
	Requests []NamedRequest `json:"requests"`
	// Warnings name what wasn't carried over, with the code not-carried, and what a request still needs.
	Warnings []Finding `json:"warnings"`
}

// NamedRequest is the request for one pool of nodes.
type NamedRequest struct {
	// Name is that of the pool or of its file. It is unique in one answer, and safe as a file name.
	Name    string   `json:"name"`
	Request *Options `json:"request"`
}
