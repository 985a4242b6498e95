package planted

// inputFaults are about what a server asks of the client, and tasks.
var inputFaults = []Fault{}
