package flashcards

import (
	"context"
	"slices"

	"example.com/mcpconform/server/internal/command"
)

const sqlOutput = `workspaceId,sql,normalizedSql,statementType:string resource:string? rows,statements:array
	statementCount:integer affectedCountTotal:integer? rowsOmitted,sqlOmitted:boolean `

// Commands are the eight tools, and the commands that only the agent API offers.
func (s *Service) Commands() []*command.Command {
	commands := slices.Concat(s.accountTools(), s.sqlTools(), s.reviewTools(), s.unlisted())
	for _, c := range commands {
		c.Allowed, c.Envelope = command.Needs(command.FlashcardsGroup), command.OKEnvelope
		c.Idempotent = c.Idempotent || c.ReadOnly
	}
	return commands
}

func (s *Service) accountTools() []*command.Command {
	return []*command.Command{{
		ID: "list_workspaces", Title: "List flashcard workspaces", ReadOnly: true,
		Description: "List the user's flashcard workspaces, with card count, last activity and which one is selected. " +
			"The other tools use the selected one unless given a workspaceId.",
		InputSchema: command.Schema(noArguments), OutputSchema: output("workspaces:array"),
		Prepare: withoutArguments(s.listWorkspaces),
	}, {
		ID: "get_guide", Title: "Read a flashcards guide", ReadOnly: true,
		Description: "Read a short guide: sql_dialect (grammar, columns, limits), card_authoring (before writing cards), " +
			"bulk_authoring (before writing more than a few) or review_flow (before quizzing the user).",
		InputSchema: command.Schema(guideSchema), OutputSchema: output("topic,guide:string"),
		Prepare: prepare(invalidRequest, guide),
	}, {
		ID: "get_usage_limits", Title: "Show plan and AI usage", ReadOnly: true,
		Description: "Show the account's plan, its monthly AI allowances and what it has used in this UTC month. A null allowance is uncapped.",
		InputSchema: command.Schema(noArguments), OutputSchema: output("accountKind:string entitlement,usage:object"),
		Prepare: withoutArguments(func(ctx context.Context, caller command.Caller) (any, error) { return s.Usage(ctx, caller.AccountID) }),
	}}
}

func (s *Service) sqlTools() []*command.Command {
	return []*command.Command{{
		ID: "sql_query", Title: "Read flashcards with SQL", ReadOnly: true,
		Description: "Read flashcards with SHOW TABLES, DESCRIBE or SELECT over workspace, cards, decks and review_events. " +
			"A small dialect without joins, subqueries or arithmetic; at most 100 rows a statement, so page with OFFSET while hasMore. " +
			"Example: SELECT card_id, front_text FROM cards WHERE tags OVERLAP ('spanish') AND MATCH('dog'). The guide sql_dialect has the rest.",
		InputSchema:  command.Schema(SQLSchema),
		OutputSchema: output(sqlOutput + "rowCount,totalRowCount:integer limit,offset:integer? rowsTruncated,hasMore:boolean"),
		Prepare:      scanning(prepare(invalidRequest, s.query)),
	}, {
		ID: "sql_execute", Title: "Change flashcards with SQL", Destructive: true,
		Description: "Create, edit or delete cards and decks with INSERT, UPDATE or DELETE: at most 100 rows a statement and 50 statements, all or nothing. " +
			"Deleting cannot be undone. The front of a card asks and never answers; read the guide card_authoring first. " +
			"Example: INSERT INTO cards (front_text, back_text, tags) VALUES ('How do you say dog in Spanish?', 'el perro', ('spanish')).",
		InputSchema: command.Schema(SQLSchema), OutputSchema: output(sqlOutput + "affectedCount:integer"),
		Prepare: prepare(invalidRequest, s.execute),
	}}
}

func (s *Service) reviewTools() []*command.Command {
	return []*command.Command{{
		ID: "next_review_card", Title: "Get the next card to review", ReadOnly: true,
		Description: "Get the front of the next flashcard to review, or card: null and perhaps nextDueAt when none is waiting. " +
			"Show it and let the learner answer before calling reveal_answer. The same card comes back until it is rated.",
		InputSchema: command.Schema(NextSchema), OutputSchema: output("workspaceId,nextDueAt:string card:object?"),
		Prepare: prepare(invalidReview, s.next),
	}, {
		ID: "reveal_answer", Title: "Reveal a card's answer", ReadOnly: true,
		Description: "Get the back of a flashcard, once the learner has attempted it. Then rate the attempt with submit_review.",
		InputSchema: command.Schema(RevealSchema), OutputSchema: output("workspaceId,cardId,backText:string"),
		Prepare: prepare(invalidReview, s.reveal),
	}, {
		ID: "submit_review", Title: "Record a review", Destructive: true, Idempotent: true,
		Description: "Record how well the learner recalled a flashcard, and schedule its next review. This cannot be undone. " +
			"A retry with the same reviewId never records twice: REVIEW_EVENT_CONFLICT means that the first call succeeded.",
		InputSchema:  command.Schema(SubmitSchema),
		OutputSchema: output("workspaceId,cardId,reviewId,reviewEventId,rating,reviewedAt,dueAt,state:string intervalSeconds,scheduledDays,reps,lapses:integer"),
		Prepare:      prepare(invalidReview, s.submit),
	}}
}

func (s *Service) unlisted() []*command.Command {
	return []*command.Command{
		{ID: "describe_account", Unlisted: true, ReadOnly: true, Prepare: withoutArguments(s.describeAccount)},
		{ID: "page_workspaces", Unlisted: true, ReadOnly: true, Prepare: prepare(invalidRequest, s.pageWorkspaces)},
		{ID: "create_workspace", Unlisted: true, Prepare: prepare(invalidRequest, s.createWorkspace)},
		{ID: "select_workspace", Unlisted: true, Prepare: prepare(invalidRequest, s.selectWorkspace)},
	}
}
