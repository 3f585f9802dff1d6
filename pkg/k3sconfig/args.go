package k3sconfig

import (
	"regexp"
	"slices"
	"strings"
)

var k3sCipherSuites = []string{
	"TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384",
	"TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384",
	"TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256",
	"TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256",
	"TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305",
	"TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305",
}

// adoptedCipherSuites are those that adopted clusters have always offered. The last two are for AWS's classic load balancer.
var adoptedCipherSuites = slices.Concat(k3sCipherSuites, []string{"TLS_RSA_WITH_AES_128_GCM_SHA256", "TLS_RSA_WITH_AES_256_GCM_SHA384"})

func apiServerArgs(given []string, adopted bool) []string {
	var ours []string
	// Load balancers probe /healthz without credentials.
	// The API server refuses the flag beside an authentication file that has a say on it.
	if !setsFlag(given, "anonymous-auth") && !setsFlag(given, "authentication-config") {
		ours = append(ours, "anonymous-auth=true")
	}
	if adopted && !setsFlag(given, "tls-cipher-suites") {
		ours = append(ours, "tls-cipher-suites="+strings.Join(adoptedCipherSuites, ","))
	}
	return append(ours, given...)
}

var bareFlag = regexp.MustCompile(`^-*[a-z][a-z0-9-]*$`)

func kubeletArgs(given []string, cloudProvider, providerID string) []string {
	var args []string
	if cloudProvider != "" && !setsFlag(given, "cloud-provider") {
		args = append(args, "cloud-provider="+cloudProvider)
	}
	if providerID != "" && !setsFlag(given, "provider-id") {
		args = append(args, "provider-id="+providerID)
	}
	for _, arg := range given {
		// Among the kubelet's arguments alone, k3s takes the item after a bare flag for its value.
		if bareFlag.MatchString(arg) {
			arg += "=true"
		}
		args = append(args, arg)
	}
	return args
}

// setsFlag knows every spelling that k3s does: with or without dashes, bare, =, += and -=.
func setsFlag(args []string, flag string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return strings.Trim(name, "-+") == flag
	})
}
