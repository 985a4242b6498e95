package report

// sdkDefault is a finding that an SDK causes when it is left as it comes, with the setting that mends it.
type sdkDefault struct {
	id string
	// transport is empty if the default holds on both.
	transport string
	text      string
}

// An entry belongs here once both the default and its remedy have been tried on that version of the SDK.
var sdkDefaults = []sdkDefault{}

// sdkDefaults names the SDKs that give this finding by default. The wire does not say which one a server uses.
func (r *Result) sdkDefaults() []string {
	var texts []string
	for _, known := range sdkDefaults {
		if known.id == r.ID && (known.transport == "" || known.transport == r.Transport) {
			texts = append(texts, known.text)
		}
	}
	return texts
}
