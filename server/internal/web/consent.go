package web

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/grants"
	"example.com/mcpconform/server/internal/identity"
	"example.com/mcpconform/server/internal/secret"
	"example.com/mcpconform/server/internal/site"
)

const (
	flowPath     = "/oauth/authorize"
	decisionPath = flowPath + "/decision"

	// redeemWait is how long a repeated Allow gives the app to redeem the code of the first.
	redeemWait = 2 * time.Second
)

var (
	consentPage = parsePage(files, "pages/attempt.html", "pages/consent.html")
	allowedPage = parsePage(files, "pages/allowed.html")
)

var (
	errNotSignedIn  = command.Refuse(http.StatusForbidden, "forbidden", "Sign in before you decide.")
	errOtherAccount = command.Refuse(http.StatusConflict, "other_account",
		"Another account has signed in since this page was shown. Check the name, and decide again.")
)

// flowCookie has a name of its own for each flow, so that two tabs can connect two apps.
func flowCookie(flow grants.Flow) cookie {
	return cookie{name: "obop_flow_" + secret.Hash(flow.ID)[:12], path: flowPath}
}

// OpenFlow ties a new flow to this browser and asks who is there. It asks every time: a
// session in the back office does not count, and none is left behind.
func (p *Pages) OpenFlow(w http.ResponseWriter, r *http.Request, flow grants.Flow, browserKey string) error {
	flowCookie(flow).set(w, r, browserKey, grants.FlowLifetime)
	return showStep(w, r, p.flowAttempt(r, flow, browserKey))
}

// flowKey does not need the flow to be open: the decision that ended it may come again.
func (p *Pages) flowKey(_ http.ResponseWriter, r *http.Request) (string, error) {
	named := grants.Flow{ID: r.FormValue("flow")}
	if browserKey := flowCookie(named).read(r); named.OpenedWith(browserKey) {
		return browserKey, nil
	}
	if named.ID == "" {
		return "", errForged
	}
	// The cookie ends with its flow.
	_, err := p.Grants.Flow(r.Context(), named.ID)
	return "", cmp.Or[error](err, errForged)
}

func (p *Pages) resumeFlow(r *http.Request, browserKey string) (*attempt, error) {
	flow, err := p.Grants.Flow(r.Context(), r.FormValue("flow"))
	if err != nil {
		return nil, err
	}
	return p.flowAttempt(r, flow, browserKey), nil
}

func (p *Pages) flowAttempt(r *http.Request, flow grants.Flow, browserKey string) *attempt {
	a := p.newAttempt(r, flowPath, browserKey)
	a.Flow = &flow
	a.arrive = func(w http.ResponseWriter, account identity.Account) error {
		if limit := account.Limit(); limit != nil {
			return render(w, limit.Status, problemPage, view{Title: "One step comes first", Data: problem{
				Message: limit.Message, Hint: "Do that in the back office, then connect the app again.", Code: limit.Code, Office: true,
			}})
		}
		if err := p.Grants.SignIn(r.Context(), flow, account); err != nil {
			return err
		}
		return seeOther(w, flowPath+"/consent?flow="+flow.ID)
	}
	return a
}

// consent is what the consent page shows.
type consent struct {
	*attempt
	Offer     grants.Offer
	Reach     map[string]string
	Durations []int
	Days      int
}

func (p *Pages) consent(ctx context.Context, a *attempt) (consent, error) {
	offer, err := p.Grants.Offer(ctx, *a.Flow)
	if err != nil {
		return consent{}, err
	}
	catalogue, err := p.Identity.Catalogue(ctx, 0)
	if err != nil {
		return consent{}, err
	}
	return consent{attempt: a, Offer: offer, Reach: describeGroups(catalogue), Durations: grants.Durations(), Days: grants.DefaultDays}, nil
}

func (p *Pages) showConsent(w http.ResponseWriter, r *http.Request, a *attempt) error {
	if a.Flow.AccountID == "" {
		return showStep(w, r, a)
	}
	page, err := p.consent(r.Context(), a)
	if err != nil {
		return err
	}
	return render(w, http.StatusOK, consentPage, view{Title: "Connect an app", Data: page})
}

func (p *Pages) decide(w http.ResponseWriter, r *http.Request, a *attempt) error {
	if a.Flow.AccountID == "" {
		// Each answer is stored, so a stranger's tries count against the flow.
		return cmp.Or[error](p.Grants.Fail(r.Context(), *a.Flow), errNotSignedIn)
	}
	groups := r.PostForm["group"]
	days, _ := strconv.Atoi(r.PostForm.Get("days"))
	if shown := r.PostForm.Get("account"); shown != "" && shown != a.Flow.AccountID {
		return p.askAgain(w, r, a, errOtherAccount, nil, days)
	}
	callback, err := "", error(command.BadRequest("Choose Allow or Deny."))
	switch r.PostForm.Get("decision") {
	case "allow":
		callback, err = p.Grants.Allow(r.Context(), *a.Flow, site.Base(r), groups, days)
	case "deny":
		callback, err = p.Grants.Deny(r.Context(), *a.Flow, site.Base(r))
	}
	if mistake, ok := errors.AsType[*command.Error](err); ok && mistake.Status == http.StatusBadRequest {
		return p.askAgain(w, r, a, mistake, groups, days)
	}
	if err != nil {
		return err
	}
	if err := p.Addresses.FlowDecided(r); err != nil {
		// The decision stands, and the app must get it.
		p.Log.WarnContext(r.Context(), "counting an authorization request as decided", "error", err)
	}
	return seeOther(w, callback)
}

// repeatDecision hands an app its code again only if the first answer has not reached it:
// redeeming a code twice would end the connection.
func (p *Pages) repeatDecision(w http.ResponseWriter, r *http.Request, first *answer) error {
	callback, err := url.Parse(first.Fields.Get("Location"))
	if err != nil {
		return err
	}
	if code := callback.Query().Get("code"); code != "" {
		unused, err := p.Grants.StaysUnused(r.Context(), code, redeemWait)
		if err != nil {
			return err
		}
		if !unused {
			return render(w, http.StatusOK, allowedPage, view{Title: "You have allowed the app"})
		}
	}
	first.send(w)
	return nil
}

// askAgain shows the consent page as the person left it.
func (p *Pages) askAgain(w http.ResponseWriter, r *http.Request, a *attempt, mistake *command.Error, groups []string, days int) error {
	page, err := p.consent(r.Context(), a)
	if err != nil {
		return err
	}
	for i, group := range page.Offer.Groups {
		page.Offer.Groups[i].Ticked = slices.Contains(groups, group.Name)
	}
	if slices.Contains(page.Durations, days) {
		page.Days = days
	}
	return render(w, mistake.Status, consentPage, view{Title: "Connect an app", Problem: mistake.Message, Data: page})
}
