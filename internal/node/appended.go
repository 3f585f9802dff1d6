package node

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kthrees/cluster-api-k3s/internal/node/durable"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// surveyAppended exchanges our lines in another's file. ours is the host's copy of those that were added last,
// and whole are the files that the plan writes or removes.
func (n Node) surveyAppended(file nodeplan.File, ours hostFile, whole []hostFile, w *work) error {
	present, err := inspect(n.onHost(string(file.AppendTo.Literal)))
	if err != nil {
		return err
	}
	if slices.ContainsFunc(whole, func(other hostFile) bool { return other.target == present.target }) {
		return fmt.Errorf("%s would be both appended to and written or removed whole; take it out of files in one update, and put it back in the next", file.AppendTo.Literal)
	}
	content, contentErr := present.read()
	added, addedErr := ours.read()
	if err := errors.Join(contentErr, addedErr); err != nil {
		return err
	}
	var wanted string
	if file.To != nil {
		wanted = string(file.To.Literal)
	}
	if !present.exists {
		present.attributes, added = durable.Own(0o644), nil
	}
	changed, found := exchangeLines(string(content), wholeLines(string(added)), wholeLines(wanted))
	if !found {
		return fmt.Errorf("the lines that were appended to %s were edited on the host; give it either the old or the wanted ones", file.AppendTo.Literal)
	}
	if changed != string(content) {
		w.changes = append(w.changes, change{field: file.Field, target: present.target, content: []byte(changed), attributes: present.attributes})
	}
	return nil
}

// wholeLines gives a text as the boot appends it: with one line break at its end, unless it is empty.
func wholeLines(text string) string {
	if text = strings.TrimRight(text, "\n"); text == "" {
		return ""
	}
	return text + "\n"
}

// exchangeLines gives false if the content has neither the old lines nor the wanted ones.
func exchangeLines(content, old, wanted string) (string, bool) {
	ended := content
	if content != "" && !strings.HasSuffix(content, "\n") {
		ended += "\n"
	}
	find := func(lines string) int { return strings.LastIndex("\n"+ended, "\n"+lines) }
	oldAt, hasWanted := find(old), wanted != "" && find(wanted) >= 0
	switch {
	// Wanted lines that hold the old ones must not be mistaken for those.
	case hasWanted && (oldAt < 0 || strings.Contains(wanted, old)):
		return content, true
	case old != "" && oldAt >= 0:
		return ended[:oldAt] + wanted + ended[oldAt+len(old):], true
	case wanted == "":
		return content, true
	}
	return ended + wanted, old == ""
}
