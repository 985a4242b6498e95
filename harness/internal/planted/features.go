package planted

// featureFaults are about metadata, content, resources, prompts, completion, paging and MCP Apps.
var featureFaults = []Fault{}
