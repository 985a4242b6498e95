package planted

// coreFaults are about messages, transports and tools.
var coreFaults = []Fault{}
