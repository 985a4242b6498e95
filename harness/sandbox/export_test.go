package sandbox

// StartBehind is Start with a handler between the client and the recording.
var StartBehind = start
