package clientcheck

import "example.com/mcpconform/harness/internal/proxy"

// NamedScripts are those that the deprecated fault.Stage offers. No name is added to them.
func NamedScripts() map[string]proxy.Wrapper {
	return map[string]proxy.Wrapper{
		"errand":             errandTool,
		"no-sign-in":         noSignIn,
		"two-at-once":        together,
		"one-more":           then(errandStep(1)),
		"empty-cursor":       proxy.Around(proxy.MCPPath, emptyCursor),
		"session-ends":       sessionVanishes.Script,
		"busy":               busy.Script,
		"regions":            askForRegions,
		"invalid-annotation": invalidAnnotation.Script,
		"no-result-type":     proxy.Results(proxy.Drop("resultType")),
		"two-rounds":         twoRounds.Script,
		"deletion":           deletion.Script,
		"mask":               maskedName.Script,

		"stdio":           proxy.Remembering(linesAsRequests),
		"probe-unknown":   probeUnknown,
		"probe-premature": probePremature,
		"probe-ignored":   stdioSilent.Script,
		"legacy-named":    legacyNamed.Script,
		"future-named":    futureNamed.Script,

		"tokens-expire":      proxy.Join(then(errandStep(1)), beforeStep(0, expireTokens), beforeStep(1, expireTokens)),
		"tokens-brief":       proxy.Document(proxy.TokenPath, proxy.Set(5, "expires_in")),
		"refresh-race":       refreshRace.Script,
		"scopes":             twoScopes,
		"scope-named":        readScopeNamed,
		"scope-raised":       needsWriteScope(1),
		"scope-never-enough": needsWriteScope(stepUpsRefused),

		"preregistered":          knowsClient,
		"documents":              takesDocuments,
		"no-registration":        noRegistration,
		"plain-only":             plainOnly.Script,
		"no-resource-metadata":   originMetadata.Script,
		"default-endpoints":      noMetadata.Script,
		"metadata-elsewhere":     metadataElsewhere.Script,
		"metadata-at-path":       metadataAtPath.Script,
		"metadata-at-root":       metadataAtRoot.Script,
		"tenant":                 issuerWithPath.Script,
		"tenant-openid":          openIDInserted.Script,
		"tenant-openid-appended": openIDAppended.Script,
		"tenant-beside":          tenant(proxy.MetadataPath + tenantPath),
		"issuer-changes":         issuerMoves.Script,
	}
}
