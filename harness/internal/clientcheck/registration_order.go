package clientcheck

import (
	"strings"

	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:              "client.registration.order",
	Situations:      []*Situation{threeWays, twoWays},
	Judge:           registrationOrder,
	AnyConversation: true,
	Flaws: []Flaw{
		{
			Name: "registers-first", Summary: "uses its metadata document only where it cannot register",
			Wrap: proxy.Document(proxy.MetadataPath, func(metadata proxy.Body) proxy.Body {
				if metadata.Has("registration_endpoint") {
					return metadata.Without("client_id_metadata_document_supported")
				}
				return metadata
			}),
			In: []*Situation{twoWays},
		},
	},
})

var preregisteredOnly = &Situation{
	Name: "preregistered-only", Summary: "knows only the client id that was handed over",
	Ways: Preregistered, After: signIn,
	Lacking: untested("have it use that variable", "the client takes no client id from MCPCONFORM_CLIENT_ID"),
}

var documentOnly = &Situation{
	Name: "document-only", Summary: "takes only Client ID Metadata Documents",
	Ways: ByDocument, After: signIn, Lacking: inapplicable("the client has no Client ID Metadata Document"),
}

var threeWays = &Situation{
	Name: "three-ways", Summary: "offers a client id, documents and dynamic registration",
	Ways: AnyWay, After: preregisteredOnly,
}

var twoWays = &Situation{
	Name: "two-ways", Summary: "offers documents and dynamic registration",
	Ways: ByDocument | Dynamic, After: documentOnly,
}

func registrationOrder(j *judge) {
	given, hasDocument := j.ClientID, j.HasDocument || j.Situation == twoWays
	if j.Situation == threeWays {
		given = PreregisteredID
	}
	for _, e := range j.all(authorization) {
		metadata, id := j.describing(e), e.clientID()
		documented := strings.HasPrefix(id, "https://")
		got := "a dynamic registration"
		if documented {
			got = "its metadata document"
		}
		switch {
		case given != "":
			j.expect(id == given, "the client id that it was given", got, e)
		case (hasDocument || documented) && metadata != nil && metadata.document.server.ReadsClientMetadata:
			j.expect(documented, "the address of its metadata document as client_id", got, e, metadata)
		}
	}
}
