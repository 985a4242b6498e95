package fault

import "slices"

// oauthFaults lists the faults of the resource server and the authorization server.
var oauthFaults = slices.Concat(
	resourceFaults, metadataFaults, registrationFaults, authorizationFaults, codeFaults, refreshFaults,
)
