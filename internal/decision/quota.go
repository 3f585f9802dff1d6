package decision

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// defaultQuota is etcd's own.
const defaultQuota = 2 << 30

// addQuotas fills in what etcd before 3.6 does not report. A server that is outdated goes by its own config.
func addQuotas(f *Facts, members []plan.Member) {
	for i := range members {
		db, config := &members[i].Database, &f.Spec.Config
		if db.Size == 0 || db.Quota != 0 {
			continue
		}
		for _, server := range f.Servers {
			if server.Name == members[i].Machine && server.Config != nil {
				config = server.Config
			}
		}
		db.Quota = quotaOf(config)
	}
}

// quotaOf reads etcd-arg in extraConfig. The last value counts, as in k3s.
func quotaOf(config *bootstrapv1.KThreesConfigSpec) int64 {
	var args []string
	for _, extra := range []map[string]apiextensionsv1.JSON{config.AgentConfig.ExtraConfig, config.ServerConfig.ExtraConfig} {
		for _, key := range slices.Sorted(maps.Keys(extra)) {
			if name, _ := k3sconfig.FlagName(key); name == "etcd-arg" {
				items := []string{""}
				if json.Unmarshal(extra[key].Raw, &items[0]) == nil || json.Unmarshal(extra[key].Raw, &items) == nil {
					args = append(args, items...)
				}
			}
		}
	}
	for _, arg := range slices.Backward(args) {
		if value, found := strings.CutPrefix(strings.TrimLeft(arg, "-"), "quota-backend-bytes="); found {
			if quota, err := strconv.ParseInt(value, 10, 64); err == nil && quota != 0 {
				return quota
			}
			break
		}
	}
	return defaultQuota
}
