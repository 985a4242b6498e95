package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
)

// echoingProvider publishes its metadata, and repeats the secrets in each refusal of another request.
func echoingProvider(echo string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		origin := "http://" + r.Host
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path == "/mcp":
			w.Header().Set("WWW-Authenticate", "Bearer")
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasPrefix(r.URL.Path, "/.well-known/oauth-protected-resource"):
			fmt.Fprintf(w, `{"resource":"%s/mcp","authorization_servers":[%[1]q]}`, origin)
		case strings.HasPrefix(r.URL.Path, "/.well-known/"):
			fmt.Fprintf(w, `{"issuer":%q,"authorization_endpoint":"%[1]s/a","token_endpoint":"%[1]s/t","registration_endpoint":"%[1]s/r"}`, origin)
		default:
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, `{"error":"invalid_request","error_description":%q,"sent":%q}`, echo, r.Header.Get("Authorization"))
		}
	}
}

func TestNoSecretOfASignInReachesAnyOutput(t *testing.T) {
	for seed, mode := range []string{
		"--login=auto --foreign-token-env=FOREIGN",
		"--login=auto --client-id=known --client-secret-env=CLIENT --foreign-token-env=FOREIGN",
		"--login=client-credentials --client-id=known --client-secret-env=CLIENT --client-auth=client_secret_basic",
		"--login=client-credentials --client-id=known --client-secret-env=CLIENT --client-auth=client_secret_post",
	} {
		p := &plantedSecrets{random: rand.New(rand.NewPCG(uint64(seed), 2))}
		args := append(strings.Fields(mode), "--only=oauth.signin", "--registration-token-env=INITIAL", "--other-token-env=SECOND",
			"--auth-param=hint="+p.secret("+", "&", "="), "--auth-param=audience=https://api.invalid/?key="+p.secret())
		for _, variable := range []string{"INITIAL", "SECOND", "CLIENT", "FOREIGN"} {
			if strings.Contains(strings.Join(args, " "), "="+variable) {
				t.Setenv(variable, p.secret("+", "/"))
			}
		}
		if !strings.Contains(mode, "FOREIGN") {
			args = append(args, "--other-resource=https://other.invalid/"+p.secret())
		}
		p.expectHidden(t, append(args, "--url", listen(t, echoingProvider(p.echo())))...)
	}
}
