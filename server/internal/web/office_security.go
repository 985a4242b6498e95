package web

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html/template"
	"image/png"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/identity"
	"example.com/mcpconform/server/internal/identity/signin"
	"example.com/mcpconform/server/internal/site"
)

const (
	passwordPath  = securityPath + "/password"
	totpSetupPath = securityPath + "/authenticator/setup"
	qrPixels      = 220
)

var (
	securityPage = officePage("security")
	proofPage    = officePage("proof")
	totpPage     = officePage("totp")
	codesPage    = officePage("codes")
)

// setting is a change to how a person signs in. Its page asks them to prove who they are.
type setting struct {
	Title, Lead, Warning, Button string
	// Kind picks the page's further fields: "password" or "passkey".
	Kind string

	path string
	// enrolling opens it to a limited sign-in.
	enrolling bool
	change    func(*request) error
	// adapt, if set, fits the page's words to the person's factors.
	adapt func(*request, signInWays, *setting) error
}

func (o *office) settings() []setting {
	return []setting{{
		path: "/password", enrolling: true, Kind: "password", change: o.changePassword,
		Title: "Change your password", Lead: "Your other sign-ins will end. Agent tokens and connected apps keep working.", Button: "Change password",
	}, {
		path: "/authenticator", enrolling: true, change: o.beginTOTP,
		Title: "Set up an authenticator app", Lead: "First confirm that it is you.", Button: "Continue",
	}, {
		path: "/authenticator/off", change: o.disableTOTP, adapt: warnOfLastApp,
		Title: "Turn off the authenticator app", Lead: "Its codes will no longer sign you in.", Button: "Turn off",
	}, {
		path: "/recovery", change: o.renewRecovery,
		Title: "Replace your recovery codes", Lead: "The codes you have now will stop working.", Button: "Make new codes",
	}, {
		path: "/passkeys/new", enrolling: true, Kind: "passkey", change: o.addPasskey, adapt: needPasskeys,
		Title: "Add a passkey", Lead: "Your device will ask for its fingerprint, face, PIN or security key.", Button: "Add passkey",
	}, {
		path: "/passkeys/{id}/remove", change: o.removePasskey, adapt: namePasskey,
		Lead: "It will no longer sign you in.", Button: "Remove passkey",
	}, {
		path: "/passwordless/on", change: o.passwordless(true, "passwordless-on"),
		Title: "Sign in with a passkey alone", Lead: "You can then skip the password wherever your device verifies you.", Button: "Allow",
	}, {
		path: "/passwordless/off", change: o.passwordless(false, "passwordless-off"),
		Title: "Always ask for the password", Lead: "Your passkeys will serve as the second step only.", Button: "Require the password",
	}}
}

func (o *office) mountSecurity() {
	o.handleEnrolling("GET "+securityPath, o.showSecurity)
	for _, s := range o.settings() {
		handle := o.handle
		if s.enrolling {
			handle = o.handleEnrolling
		}
		show := func(r *request) error { return o.showSetting(r, s) }
		handle("GET "+securityPath+s.path, show)
		handle("POST "+securityPath+s.path, func(r *request) error {
			err := o.provePasskey(r)
			if err == nil {
				err = s.change(r)
			}
			if err != nil {
				return r.refused(err, show)
			}
			return nil
		})
	}
	o.handleEnrolling("GET "+totpSetupPath, o.showTOTP)
	o.handleEnrolling("POST "+totpSetupPath, o.confirmTOTP)
	o.handleEnrolling("POST "+securityPath+"/passkeys/new/options", func(r *request) error {
		if err := o.provePasskey(r); err != nil {
			return r.passkeyOptions(nil, err)
		}
		return r.passkeyOptions(o.SignIn.RegistrationOptions(r.Context(), r.base(), r.Caller, r.proof()))
	})
	o.handleEnrolling("POST "+securityPath+"/proof/options", func(r *request) error {
		return r.passkeyOptions(o.SignIn.ProofOptions(r.Context(), r.base(), r.Caller))
	})
	o.handleEnrolling("POST "+securityPath+"/proof", o.proveAhead)
	o.handle("POST "+securityPath+"/sign-out-others", func(r *request) error {
		if _, err := o.Identity.EndSignIns(r.Context(), r.Caller.AccountID, r.Caller.CredentialID); err != nil {
			return err
		}
		return r.goTo(securityPath, "signed-out")
	})
}

func (r *request) base() string { return site.Base(r.Request) }

func (r *request) proof() signin.Proof {
	return signin.Proof{Password: r.PostForm.Get("password"), Code: signin.TypedCode(r.PostForm.Get("code"))}
}

func (r *request) credential() jsontext.Value { return jsontext.Value(r.PostForm.Get("credential")) }

func (r *request) passkeyOptions(options jsontext.Value, err error) error {
	writePasskeyOptions(r.w, r.Request, options, err)
	return nil
}

// signInWays is how a person can sign in here.
type signInWays struct {
	Account identity.Account
	signin.Factors
	PasskeysAvailable bool
}

func (o *office) signInWays(r *request) (ways signInWays, err error) {
	ways.PasskeysAvailable = signin.PasskeysAvailable(r.base())
	if ways.Account, err = o.account(r); err != nil {
		return ways, err
	}
	ways.Factors, err = o.SignIn.Factors(r.Context(), r.Caller.AccountID)
	return ways, err
}

func (o *office) showSecurity(r *request) error {
	ways, err := o.signInWays(r)
	if err != nil {
		return err
	}
	if ways.Account.MustChangePassword {
		return r.goTo(passwordPath, "")
	}
	return o.show(r, securityPage, "Security", ways)
}

func (o *office) showSetting(r *request, s setting) error {
	ways, err := o.signInWays(r)
	if err != nil {
		return err
	}
	if s.adapt != nil {
		if err := s.adapt(r, ways, &s); err != nil {
			return err
		}
	}
	return o.show(r, proofPage, s.Title, struct {
		Setting setting
		signInWays
		PasskeyName string
	}{s, ways, r.PostForm.Get("name")})
}

const lastFactorWarning = "This is your last second factor. Without it, your password alone signs you in, and your recovery codes stop working."

func needPasskeys(r *request, _ signInWays, _ *setting) error { return signin.CheckPasskeys(r.base()) }

func namePasskey(r *request, ways signInWays, s *setting) error {
	i := slices.IndexFunc(ways.Passkeys, func(p signin.Passkey) bool { return p.ID == r.PathValue("id") })
	if i < 0 {
		return command.ErrNotFound
	}
	s.Title = "Remove the passkey “" + ways.Passkeys[i].Name + "”"
	if len(ways.Passkeys) == 1 && !ways.TOTP {
		s.Warning = lastFactorWarning
	}
	return nil
}

func warnOfLastApp(_ *request, ways signInWays, s *setting) error {
	if ways.TOTP && len(ways.Passkeys) == 0 {
		s.Warning = lastFactorWarning
	}
	return nil
}

// provePasskey accepts the passkey that a form may carry in place of a code.
func (o *office) provePasskey(r *request) error {
	signature := r.PostForm.Get("proof")
	if signature == "" {
		return nil
	}
	return o.SignIn.ProvePasskey(r.Context(), r.base(), r.Caller, jsontext.Value(signature))
}

// proveAhead accepts a passkey on its own, and leads back to the setting whose code it replaces.
// The pages use provePasskey instead, which keeps what was typed.
func (o *office) proveAhead(r *request) error {
	back := r.PostForm.Get("back")
	if !strings.HasPrefix(back, securityPath+"/") {
		return command.BadRequest("the form does not say which setting it is for")
	}
	if err := o.SignIn.ProvePasskey(r.Context(), r.base(), r.Caller, r.credential()); err != nil {
		return err
	}
	return r.goTo(back, "proved")
}

// done leaves a setting's page for the overview, unless the change was refused.
func (r *request) done(err error, notice string) error {
	if err != nil {
		return err
	}
	return r.goTo(securityPath, notice)
}

func (o *office) changePassword(r *request) error {
	replacement := r.PostForm.Get("new_password")
	if replacement != r.PostForm.Get("repeat_password") {
		return command.BadRequest("the two new passwords differ")
	}
	return r.done(o.SignIn.ChangePassword(r.Context(), r.Caller, r.proof(), replacement), "password")
}

func (o *office) beginTOTP(r *request) error {
	if _, err := o.SignIn.BeginTOTP(r.Context(), r.Caller, r.proof()); err != nil {
		return err
	}
	return r.goTo(totpSetupPath, "")
}

func (o *office) showTOTP(r *request) error {
	key, err := o.SignIn.PendingTOTP(r.Context(), r.Caller)
	if command.IsCallersFault(err) {
		return r.goTo(securityPath, noticeOf(r.Request))
	}
	if err != nil {
		return err
	}
	var encoded bytes.Buffer
	image, err := key.Image(qrPixels, qrPixels)
	if err == nil {
		err = png.Encode(&encoded, image)
	}
	if err != nil {
		return fmt.Errorf("drawing a QR code: %w", err)
	}
	qr := template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(encoded.Bytes())) //nolint:gosec // base64 of our own image
	return o.show(r, totpPage, "Set up an authenticator app", struct {
		QR     template.URL
		Secret string
	}{qr, key.Secret()})
}

func (o *office) confirmTOTP(r *request) error {
	codes, err := o.SignIn.ConfirmTOTP(r.Context(), r.Caller, r.PostForm.Get("code"))
	if err != nil {
		return r.refused(err, o.showTOTP)
	}
	return o.showCodes(r, "Two-factor sign-in is on.", codes)
}

func (o *office) showCodes(r *request, news string, codes []string) error {
	return o.show(r, codesPage, "Save your recovery codes", struct {
		News  string
		Codes []string
	}{news, codes})
}

func (o *office) disableTOTP(r *request) error {
	return r.done(o.SignIn.DisableTOTP(r.Context(), r.Caller, r.proof()), "totp-off")
}

func (o *office) renewRecovery(r *request) error {
	codes, err := o.SignIn.RenewRecoveryCodes(r.Context(), r.Caller, r.proof())
	if err != nil {
		return err
	}
	return o.showCodes(r, "Your earlier codes no longer work.", codes)
}

func (o *office) addPasskey(r *request) error {
	added, err := o.SignIn.RegisterPasskey(r.Context(), r.base(), r.Caller, r.PostForm.Get("name"), r.credential())
	if err == nil && added.RecoveryCodes != nil {
		return o.showCodes(r, notices["passkey-added"], added.RecoveryCodes)
	}
	return r.done(err, "passkey-added")
}

func (o *office) removePasskey(r *request) error {
	return r.done(o.SignIn.RemovePasskey(r.Context(), r.Caller, r.proof(), r.PathValue("id")), "passkey-removed")
}

func (o *office) passwordless(allowed bool, notice string) func(*request) error {
	return func(r *request) error {
		return r.done(o.SignIn.AllowPasswordless(r.Context(), r.Caller, r.proof(), allowed), notice)
	}
}
