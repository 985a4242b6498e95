package query

import "example.com/mcpconform/server/internal/command"

// hasIndex reports whether the records with a given value of field can be found without a scan.
func (b *builder) hasIndex(field *command.Field) bool {
	return field.Kind == command.Ref || b.model.Name == "audit_event" && field.Name == "record_id"
}

// throughIndex selects the records whose field passes test, the right side of a comparison.
func (b *builder) throughIndex(field *command.Field, test string) string {
	if field.Kind == command.Ref {
		return "id" + b.among("SELECT record_id FROM record_references r WHERE r.target_id"+test+
			" AND r.model = $1 AND r.field = "+b.args.Add(field.Name))
	}
	entries := b.db.Pick("records INDEXED BY records_by_record_id", "records")
	return "id" + b.among("SELECT id FROM "+entries+" WHERE model = 'audit_event' AND "+b.exact(field)+test)
}

// among looks each result of a subquery up in an index. Given IN, PostgreSQL would choose a join
// by its statistics, which mix all models, and often walk the whole model in the order of ids.
func (b *builder) among(subquery string) string {
	return b.db.Pick(" IN ("+subquery+")", " = ANY (ARRAY("+subquery+"))")
}
