package consent

import (
	"context"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/pquerna/otp/totp"

	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/reference"
)

const secondFactorPage = "Confirm that it is you"

// askForSecondFactor starts a flow, and gives the password.
func (s *scene) askForSecondFactor(ctx context.Context) {
	s.tab.Open(s.app.request(ctx, "crm.user"))
	s.tab.SignIn(s.person.Name, s.person.Password)
	Expect(s.tab.Heading()).To(Equal(secondFactorPage))
}

// beginTOTP works the Security page, and returns the authenticator app.
func (s *scene) beginTOTP(ctx context.Context) (code func() string) {
	secret := s.tab.BeginTOTP()
	wire.Hide(ctx, "totp", secret)
	return func() string {
		return harness.Must(totp.GenerateCode(strings.ReplaceAll(secret, " ", ""), s.server.Clock.Now()))
	}
}

// enrolTOTP also turns the app on, and returns the recovery codes.
func (s *scene) enrolTOTP(ctx context.Context) (code func() string, recovery []string) {
	code = s.beginTOTP(ctx)
	s.step("Under Customize → Security, the person scans a QR code with an authenticator app. The code and its key are covered here.")
	return code, hideAll(ctx, s.tab.ConfirmTOTP(code()))
}

func hideAll(ctx context.Context, recoveryCodes []string) []string {
	for _, code := range recoveryCodes {
		wire.Hide(ctx, "recovery_code", code)
	}
	Expect(recoveryCodes).To(HaveLen(10))
	return recoveryCodes
}

func (t theatre) authenticatorApp() {
	It("asks for the code of an authenticator app", func(ctx SpecContext) {
		s := t.open(ctx, setting{})
		s.enterOffice("Customize")
		code, _ := s.enrolTOTP(ctx)

		s.askForSecondFactor(ctx)
		s.step("Connecting an app now takes the password and a code, although the browser is signed in to the back office.")
		s.tab.EnterCode(code())
		s.step("The code that turned the app on has been used, and is refused.")
		Expect(s.tab.Problem()).To(ContainSubstring("used already"))

		s.server.Clock.Advance(30 * time.Second)
		s.tab.EnterCode(code())
		s.step("Half a minute later, the next code leads to the consent page.")
		s.finish(ctx)
	})

	It("makes an administrator add a second factor, for which a recovery code can stand in", func(ctx SpecContext) {
		s := t.open(ctx, setting{
			groups:    []string{"platform.admin"},
			configure: func(config *reference.Config) { config.RequireMFAForAdmins = true },
		})
		s.tab.Open(s.app.request(ctx, "crm.user"))
		s.tab.SignIn(s.person.Name, s.person.Password)
		s.step("A password alone does not let an administrator connect an app.")
		Expect(s.tab.Problem()).To(ContainSubstring("second factor"))

		s.enterOffice()
		_, recovery := s.enrolTOTP(ctx)
		s.askForSecondFactor(ctx)
		s.tab.UseRecoveryCode(recovery[0])
		s.step("With the phone out of reach, a recovery code leads to the consent page.")
		s.finish(ctx)
	})
}

func (s *scene) enrolPasskey(ctx context.Context) {
	s.tab.AddAuthenticator()
	s.enterOffice("Customize")
	hideAll(ctx, s.tab.AddPasskey("Laptop", s.person.Password))
	s.step("The person adds a passkey, which a virtual authenticator keeps.")
}

func (t theatre) passkeys() {
	It("takes a passkey as second factor", func(ctx SpecContext) {
		s := t.open(ctx, setting{})
		s.enrolPasskey(ctx)
		s.askForSecondFactor(ctx)
		s.step("After the password, the server asks for the passkey.")
		s.tab.UsePasskey()
		s.step("The authenticator signs the server's challenge.")
		s.finish(ctx)
	})

	It("takes a passkey alone, once the person has allowed that", func(ctx SpecContext) {
		s := t.open(ctx, setting{})
		s.enrolPasskey(ctx)
		s.tab.Open(s.app.request(ctx, "crm.user"))
		s.tab.UsePasskey()
		s.step("By default, a passkey does not replace the password.")
		Expect(s.tab.Heading()).To(Equal("Sign in"))
		Expect(s.tab.Problem()).NotTo(BeEmpty())

		s.tab.Open(s.server.URL)
		s.tab.Follow("Customize")
		s.tab.AllowPasskeyAlone(s.person.Password)
		s.step("The person allows it under Security, proving both factors.")
		s.tab.Open(s.app.request(ctx, "crm.user"))
		s.tab.UsePasskey()
		s.step("Now one touch leads to the consent page.")
		s.finish(ctx)
	})
}
