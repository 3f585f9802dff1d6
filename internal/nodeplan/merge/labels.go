package merge

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// These are Kubernetes' rules for the key and the value of a label or a taint.
const (
	labelName  = `[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?`
	domainPart = `[a-z0-9]([a-z0-9-]*[a-z0-9])?`
	keyValue   = `^(` + domainPart + `(\.` + domainPart + `)*/)?` + labelName + `(=(` + labelName + `)?)?`
)

var itemForms = map[string]*regexp.Regexp{
	nodeplan.LabelKey: regexp.MustCompile(keyValue + `$`),
	nodeplan.TaintKey: regexp.MustCompile(keyValue + `:(NoSchedule|PreferNoSchedule|NoExecute)$`),
}

// checkNodeItems refuses a label or taint that jinja has made invalid. It needs no restart, so the kubelet would exit on it only later, with no undo.
func checkNodeItems(setting nodeplan.Setting) error {
	form := itemForms[setting.Key]
	if form == nil {
		return nil
	}
	for item := range strings.SplitSeq(strings.Join(Difference(setting).Added, ","), ",") {
		if item = strings.TrimSpace(item); item != "" && !form.MatchString(item) {
			return fmt.Errorf("%s: the item %s is not valid on this host; its value may have 63 letters, digits, '.', '_' and '-'", setting.Key, itemName(nodeplan.LabelKey, item))
		}
	}
	return nil
}
