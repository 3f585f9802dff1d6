package node

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kthrees/cluster-api-k3s/internal/node/cloudinit"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// filler fills in the templates of one plan, and keeps the first error.
type filler struct {
	root     string
	rendered map[string]string
	err      error
}

// fillIn gives a copy of the plan in which every Text is its Literal. Nothing later needs cloud-init, which may not have run yet after a reboot.
func (n Node) fillIn(plan nodeplan.Plan) (stagedPlan, error) {
	f := &filler{root: n.Root, rendered: map[string]string{}}
	staged := stagedPlan{Plan: plan}
	staged.Settings, staged.Environment = f.settings(plan.Settings), f.settings(plan.Environment)
	staged.PreCommands, staged.PostCommands = f.commands("preCommands", plan.PreCommands), f.commands("postCommands", plan.PostCommands)
	staged.Files = nil
	for _, file := range plan.Files {
		filled, earlier := f.file(file)
		staged.Files, staged.Earlier = append(staged.Files, filled), append(staged.Earlier, earlier)
	}
	return staged, f.err
}

func (f *filler) render(template string) (string, error) {
	if text, ok := f.rendered[template]; ok {
		return text, nil
	}
	text, err := cloudinit.Render(f.root, template)
	if err == nil {
		f.rendered[template] = text
	}
	return text, err
}

// earlier gives a text as the host's boot has written it.
func (f *filler) earlier(text nodeplan.Text) nodeplan.Text {
	if text.Template != "" {
		if rendered, err := f.render(text.Template); err == nil {
			return nodeplan.Text{Literal: []byte(rendered)}
		}
	}
	return nodeplan.Text{Literal: text.Literal}
}

// wanted fills in a text that is to be written. unchanged is true if the host was given the same template before.
func (f *filler) wanted(field string, text nodeplan.Text, unchanged bool) nodeplan.Text {
	if text.Template == "" || f.err != nil {
		return text
	}
	rendered, err := f.render(text.Template)
	switch variable, missing := cloudinit.MissingVariable(rendered); {
	case errors.Is(err, cloudinit.ErrNoInstanceData) && unchanged:
		return nodeplan.Text{Literal: text.Literal}
	case err != nil:
		f.err = refuse("%s is a jinja template, but %w; write the value itself, or replace the Machine", field, err)
	case missing:
		f.err = refuse("%s uses %s, which is not in the host's instance data; see cloud-init query --all", field, variable)
	}
	return nodeplan.Text{Literal: []byte(rendered)}
}

func (f *filler) settings(settings []nodeplan.Setting) []nodeplan.Setting {
	settings = slices.Clone(settings)
	for i, setting := range settings {
		var templates []string
		if setting.From != nil {
			from := &nodeplan.Value{Kind: setting.From.Kind}
			for _, item := range setting.From.Items {
				from.Items, templates = append(from.Items, f.earlier(item)), append(templates, item.Template)
			}
			settings[i].From = from
		}
		if setting.To != nil {
			to := &nodeplan.Value{Kind: setting.To.Kind}
			for _, item := range setting.To.Items {
				to.Items = append(to.Items, f.wanted(setting.Key, item, slices.Contains(templates, item.Template)))
			}
			settings[i].To = to
		}
	}
	return settings
}

func (f *filler) commands(field string, commands []nodeplan.Text) (filled []nodeplan.Text) {
	for i, command := range commands {
		filled = append(filled, f.wanted(fmt.Sprintf("%s[%d]", field, i), command, false))
	}
	return filled
}

// file also gives the SHA-256 of each content that the file may have been given before.
func (f *filler) file(file nodeplan.File) (filled nodeplan.File, earlier []string) {
	var template string
	if from := file.From; from != nil {
		if from.SHA256 != "" {
			earlier = append(earlier, from.SHA256)
		}
		if from.Template != nil {
			template = from.Template.Template
			earlier = append(earlier, digest(from.Template.Literal), digest(f.earlier(*from.Template).Literal))
		}
	}
	file.Path = f.wanted("the path of "+file.Field, file.Path, file.From != nil)
	if file.AppendTo != nil {
		file.AppendTo = new(f.wanted("the path of "+file.Field, *file.AppendTo, file.From != nil))
	}
	if file.To != nil {
		to := *file.To
		to.Text = f.wanted(file.Field, to.Text, to.Template == template)
		file.To = &to
	}
	return file, earlier
}
