package fault

import "slices"

// oauthVariations lists what the standards of authorization allow, and the reference server never does.
var oauthVariations = slices.Concat(metadataVariations, accessVariations, confidentialVariations, refreshVariations)

// oauthFaults lists the faults of the resource server and the authorization server.
var oauthFaults = slices.Concat(
	resourceFaults, metadataFaults, registrationFaults, authorizationFaults, codeFaults, refreshFaults,
	accessFaults, consentFaults, confidentialFaults, compatOAuthFaults,
)
