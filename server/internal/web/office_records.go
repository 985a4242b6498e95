package web

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/google/uuid"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/value"
)

var (
	modelsPage  = officePage("models")
	recordsPage = officePage("records")
	recordPage  = officePage("record")
)

func (o *office) mountRecords() {
	o.handle("GET "+recordsPath, o.showModels)
	o.handle("GET "+recordsPath+"/{model}", o.showRecords)
	o.handle("GET "+recordsPath+"/{model}/{id}", o.showRecord)
}

func (o *office) showModels(r *request) error {
	rd, err := o.reader(r)
	if err != nil {
		return err
	}
	return o.show(r, modelsPage, "Records", rd.models)
}

// pathModel returns a reader, and the model that the address names.
func (o *office) pathModel(r *request) (*reader, *readable, error) {
	rd, err := o.reader(r)
	if err != nil {
		return nil, nil, err
	}
	model := rd.model(r.PathValue("model"))
	if model == nil {
		return nil, nil, command.ErrNotFound
	}
	return rd, model, nil
}

// selection is what the address of a list asks for. Fields that make no sense there are left out.
type selection struct {
	// Text is looked for in the field In, which is one of Searchable.
	Text, In   string
	Searchable []column
	// Sort is a field, and Dir its direction. Without one, the newest come first.
	Sort, Dir string
	// By is a reference, and Is the record that it must point at.
	By, Is string
}

func readSelection(model *readable, query url.Values) selection {
	s := selection{Text: strings.TrimSpace(query.Get("q"))}
	for _, field := range model.Fields {
		if value.IsText(field.Kind) {
			s.Searchable = append(s.Searchable, column{Name: field.Name, Label: fieldLabel(field)})
		}
	}
	if field := cmp.Or(model.Field(query.Get("in")), model.titleField()); field != nil && value.IsText(field.Kind) {
		s.In = field.Name
	} else if len(s.Searchable) > 0 {
		s.In = s.Searchable[0].Name
	}
	if field := model.Field(query.Get("sort")); field != nil {
		s.Sort, s.Dir = field.Name, "asc"
		if query.Get("dir") == "desc" {
			s.Dir = "desc"
		}
	}
	if field := model.Field(query.Get("by")); field != nil && field.Kind == command.Ref && uuid.Validate(query.Get("is")) == nil {
		s.By, s.Is = field.Name, query.Get("is")
	}
	return s
}

func (s selection) search(page paging) search {
	// Ids rise with time.
	query := search{Order: []ordering{{cmp.Or(s.Sort, "id"), cmp.Or(s.Dir, "desc")}}, paging: page}
	if s.Text != "" && s.In != "" {
		query.Filter = append(query.Filter, where(s.In, "contains", s.Text))
	}
	if s.By != "" {
		query.Filter = append(query.Filter, where(s.By, "eq", s.Is))
	}
	return query
}

// offerSorting links each column's heading to the list in that order, or in the reverse of the present one.
func (s selection) offerSorting(r *request, columns []column) {
	for i := range columns {
		c, next := &columns[i], "asc"
		if c.Name == "" {
			continue
		}
		if c.Name == s.Sort {
			c.Sorted = "descending"
			if s.Dir == "asc" {
				c.Sorted, next = "ascending", "desc"
			}
		}
		c.Link = r.link(url.Values{"sort": {c.Name}, "dir": {next}, "page": nil})
	}
}

func (o *office) showRecords(r *request) error {
	rd, model, err := o.pathModel(r)
	if err != nil {
		return err
	}
	selected := readSelection(model, r.URL.Query())
	shown, err := rd.list(model, selected.search(r.paging()), nil)
	if err != nil {
		return err
	}
	selected.offerSorting(r, shown.Columns)
	return o.show(r, recordsPage, model.Label, struct {
		listing
		Selection selection
		Pager     pager
	}{shown, selected, r.pager(shown.Total)})
}

// listing is some of a model's records. The first cell of a row is its title, as a link.
type listing struct {
	Model   *readable
	Columns []column
	Rows    [][]cell
	Total   int64
	// Rest leads to the whole list, when this is only its beginning.
	Rest string
}

type column struct {
	// Name is the field to sort by, if that makes sense.
	Name, Label string
	Numeric     bool
	// Link sorts by the column. Sorted is the value of aria-sort.
	Link, Sorted string
}

// list shows no long text, nor the field omitted.
func (rd *reader) list(model *readable, query search, omitted *command.Field) (listing, error) {
	page, err := rd.search(model, query)
	if err != nil {
		return listing{}, err
	}
	titled := model.titleField()
	fields := slices.DeleteFunc(slices.Clone(model.Fields), func(f *command.Field) bool {
		return f.Kind == command.LongText || f == titled || f == omitted
	})
	shown := listing{Model: model, Total: page.Total, Columns: []column{{Label: model.Label}}}
	if titled != nil {
		shown.Columns[0].Name = titled.Name
	}
	for _, field := range fields {
		c := column{Label: fieldLabel(field), Numeric: isNumeric(field.Kind)}
		if field.Kind != command.Ref { // It would sort by id, not by the title that is shown.
			c.Name = field.Name
		}
		shown.Columns = append(shown.Columns, c)
	}
	for _, rec := range page.Rows {
		title := cell{Text: rd.title(model, rec), Link: model.path(rec.id())}
		shown.Rows = append(shown.Rows, append([]cell{title}, rd.cells(model, rec, fields)...))
	}
	return shown, nil
}

// referring lists the first page of the records that point at one. Of the model parts it lists
// all that a plan covers, such as an invoice's lines.
func (rd *reader) referring(model *readable, id, parts string) ([]listing, error) {
	var listings []listing
	for _, other := range rd.models {
		query := search{paging: paging{Limit: rowsPerPage}}
		if other.Name == parts {
			query.Limit = command.MaxParts
		}
		for _, field := range other.Fields {
			if field.To != model.Name {
				continue
			}
			query.Filter = []condition{where(field.Name, "eq", id)}
			shown, err := rd.list(other, query, field)
			if err != nil {
				return nil, err
			}
			if shown.Total > query.Limit {
				shown.Rest = recordsPath + "/" + other.Name + "?" + url.Values{"by": {field.Name}, "is": {id}}.Encode()
			}
			if shown.Total > 0 {
				listings = append(listings, shown)
			}
		}
	}
	return listings, nil
}

func (o *office) showRecord(r *request) error {
	id := r.PathValue("id")
	rd, model, err := o.pathModel(r)
	if err != nil || uuid.Validate(id) != nil {
		return cmp.Or[error](err, command.ErrNotFound)
	}
	if err := rd.fetch(model, []string{id}, referenceDepth); err != nil || rd.known[id] == nil {
		return cmp.Or[error](err, command.ErrNotFound)
	}
	referring, err := rd.referring(model, id, "")
	if err != nil {
		return err
	}
	return o.show(r, recordPage, rd.title(model, rd.known[id]), struct {
		Model     *readable
		ID        string
		Fields    []cell
		Referring []listing
	}{model, id, rd.cells(model, rd.known[id], model.Fields), referring})
}
