package keyring_test

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/kthrees/cluster-api-k3s/internal/keyring"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
)

const day = 24 * time.Hour

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// signed gives a certificate with a new key. Without an issuer it signs itself.
func signed(template *x509.Certificate, issuer *nodeplan.KeyPair) nodeplan.KeyPair {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	parent, signer, chain := template, crypto.PrivateKey(key), []byte(nil)
	if issuer != nil {
		parsed := must(tls.X509KeyPair(issuer.Certificate, issuer.Key))
		parent, signer, chain = parsed.Leaf, parsed.PrivateKey, issuer.Certificate
	}
	certificate := must(x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer))))
	return nodeplan.KeyPair{Certificate: append(must(certutil.EncodeCertificates(certificate)), chain...), Key: must(keyutil.MarshalPrivateKeyToPEM(key))}
}

func newCA(name string, issuer *nodeplan.KeyPair, edits ...func(*x509.Certificate)) nodeplan.KeyPair {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: now.Add(-day), NotAfter: now.Add(3650 * day),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	for _, edit := range edits {
		edit(template)
	}
	return signed(template, issuer)
}

// leafOf is followed by its CA's bundle, as k3s's certificates are.
func leafOf(ca nodeplan.KeyPair) nodeplan.KeyPair {
	return signed(&x509.Certificate{
		Subject: pkix.Name{CommonName: "k3s"}, DNSNames: []string{"site.example"}, NotBefore: now.Add(-time.Hour), NotAfter: now.Add(day),
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, &ca)
}

func verify(presented, trusted nodeplan.KeyPair) error {
	options := x509.VerifyOptions{DNSName: "site.example", CurrentTime: now, Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool()}
	options.Roots.AppendCertsFromPEM(trusted.Certificate)
	options.Intermediates.AppendCertsFromPEM(presented.Certificate)
	_, err := must(certutil.ParseCertsPEM(presented.Certificate))[0].Verify(options)
	return err
}

func caRotation() keyring.Rotation {
	current := keyring.Authorities{}
	for _, purpose := range keyring.AuthorityPurposes {
		current[purpose] = newCA("old-"+string(purpose), nil)
	}
	return keyring.Rotation{Cluster: "site", Current: keyring.Values{Authorities: current}, Now: now}
}

func bringCA(r *keyring.Rotation, pair nodeplan.KeyPair) {
	r.SecretName, r.Given = "next", map[string][]byte{"ca.crt": pair.Certificate, "ca.key": pair.Key}
}

func TestTransitionTrustsBothWays(t *testing.T) {
	company := newCA("company", nil)
	for name, prepare := range map[string]func(*keyring.Rotation){
		"generated":                  func(*keyring.Rotation) {},
		"to a brought root":          func(r *keyring.Rotation) { bringCA(r, newCA("brought", nil)) },
		"to a brought intermediate":  func(r *keyring.Rotation) { bringCA(r, newCA("brought", &company)) },
		"from an intermediate":       func(r *keyring.Rotation) { r.Current.Authorities[credentials.ServerCA] = newCA("old", &company) },
		"to a root of the same name": func(r *keyring.Rotation) { bringCA(r, newCA("old-ca", nil)) },
	} {
		t.Run(name, func(t *testing.T) {
			g, rotation := NewWithT(t), caRotation()
			prepare(&rotation)
			ring, err := keyring.Keyring{}.WithNextAuthorities(rotation)
			g.Expect(err).NotTo(HaveOccurred())
			for _, purpose := range keyring.AuthorityPurposes {
				old, both, next := rotation.Current.Authorities[purpose], ring.Transition[purpose], ring.Next.Authorities[purpose]
				for _, other := range []nodeplan.KeyPair{old, both, next} {
					g.Expect(verify(leafOf(both), other)).To(Succeed(), "%s", purpose)
					g.Expect(verify(leafOf(other), both)).To(Succeed(), "%s", purpose)
				}
				g.Expect(verify(leafOf(old), next)).To(BeAssignableToTypeOf(x509.UnknownAuthorityError{}), "the final %s trusts the old root", purpose)
				g.Expect(verify(leafOf(next), old)).To(BeAssignableToTypeOf(x509.UnknownAuthorityError{}))
			}
			g.Expect(ring.Previous).To(Equal([]keyring.Retired{{Values: rotation.Current, At: now}}))
		})
	}
}

func expectRefusal(g Gomega, err error, rotation keyring.Rotation, parts ...string) {
	_, refused := errors.AsType[*keyring.RefusedError](err)
	g.Expect(refused).To(BeTrue(), "got %v", err)
	for _, part := range parts {
		g.Expect(err.Error()).To(ContainSubstring(part))
	}
	g.Expect(err.Error()).NotTo(ContainSubstring("-----"))
	for _, value := range rotation.Given {
		if len(value) > 0 {
			g.Expect(err.Error()).NotTo(ContainSubstring(string(value)))
		}
	}
	for _, password := range rotation.Current.Passwords {
		g.Expect(err.Error()).NotTo(ContainSubstring(password))
	}
}

func TestAuthoritiesAreRefused(t *testing.T) {
	const keys = `"ca.crt" and "ca.key" of Secret next`
	bringing := func(edit func(*x509.Certificate)) func(*keyring.Rotation) {
		return func(r *keyring.Rotation) { bringCA(r, newCA("brought", nil, edit)) }
	}
	for _, c := range []struct {
		name    string
		prepare func(*keyring.Rotation)
		says    []string
	}{
		{"a path length of 0", func(r *keyring.Rotation) {
			r.Current.Authorities[credentials.EtcdCA] = newCA("old", nil, func(c *x509.Certificate) { c.MaxPathLenZero = true })
		}, []string{"Secret site-etcd", "path length is 0"}},
		{"a current CA that has expired", func(r *keyring.Rotation) {
			r.Current.Authorities[credentials.ServerCA] = newCA("old", nil, func(c *x509.Certificate) { c.NotAfter = now.Add(-time.Hour) })
		}, []string{"Secret site-ca", "expired"}},
		{"a current CA without its key", func(r *keyring.Rotation) {
			r.Current.Authorities[credentials.ClientCA] = nodeplan.KeyPair{Certificate: r.Current.Authorities[credentials.ClientCA].Certificate}
		}, []string{"Secret site-cca", "do not fit"}},
		{"a brought CA without a brought successor", func(r *keyring.Rotation) {
			bringCA(r, newCA("brought", nil))
			r.Brought = []credentials.Purpose{credentials.ServerCA, credentials.ClientCA}
		}, []string{"Secret site-cca", `"cca.crt" and "cca.key"`, "spec.rotate.secretName"}},
		{"the CA that is in use", func(r *keyring.Rotation) { bringCA(r, r.Current.Authorities[credentials.ServerCA]) }, []string{"same key"}},
		{"another CA's key", func(r *keyring.Rotation) {
			bringCA(r, nodeplan.KeyPair{Certificate: newCA("one", nil).Certificate, Key: newCA("other", nil).Key})
		}, []string{keys}},
		{"no key", func(r *keyring.Rotation) { bringCA(r, nodeplan.KeyPair{Certificate: newCA("one", nil).Certificate}) }, []string{keys}},
		{"no PEM", func(r *keyring.Rotation) {
			bringCA(r, nodeplan.KeyPair{Certificate: []byte("hunter2"), Key: []byte("hunter3")})
		}, []string{keys}},
		{"a leaf", func(r *keyring.Rotation) { bringCA(r, leafOf(newCA("one", nil))) }, []string{keys, "not a CA"}},
		{"one that soon expires", bringing(func(c *x509.Certificate) { c.NotAfter = now.Add(29 * day) }), []string{keys, "30 days"}},
		{"one that is not valid yet", bringing(func(c *x509.Certificate) { c.NotBefore = now.Add(time.Hour) }), []string{keys, "30 days"}},
		{"a misspelt key", func(r *keyring.Rotation) {
			r.SecretName, r.Given = "next", map[string][]byte{"tls.key": newCA("one", nil).Key}
		}, []string{`"tls.key"`, "ca.crt, ca.key"}},
		{"a Secret that is missing", func(r *keyring.Rotation) { r.SecretName = "next" }, []string{"Secret next does not exist"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			g, rotation := NewWithT(t), caRotation()
			c.prepare(&rotation)
			ring, err := keyring.Keyring{}.WithNextAuthorities(rotation)
			expectRefusal(g, err, rotation, c.says...)
			g.Expect(ring).To(BeZero())
		})
	}
}

func TestBroughtAuthorityIsUsedAsItIs(t *testing.T) {
	rotation, brought := caRotation(), newCA("brought", nil)
	bringCA(&rotation, brought)
	rotation.Brought = []credentials.Purpose{credentials.ServerCA}
	NewWithT(t).Expect(must(keyring.Keyring{}.WithNextAuthorities(rotation)).Next.Authorities).To(HaveKeyWithValue(credentials.ServerCA, brought))
}

func TestUnfinishedRotationKeepsItsAuthorities(t *testing.T) {
	g, rotation := NewWithT(t), caRotation()
	ring := must(keyring.Keyring{}.WithNextAuthorities(rotation))
	g.Expect(ring.WithNextAuthorities(rotation)).To(Equal(ring))
	rotation.Current.Authorities = ring.Transition
	g.Expect(ring.WithNextAuthorities(rotation)).To(Equal(ring))
}

func TestReissueKeepsTheNames(t *testing.T) {
	g, old, next := NewWithT(t), newCA("old", nil), newCA("next", nil)
	earlier := leafOf(old)
	pair, err := keyring.Reissue(earlier.Certificate, next, now)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(verify(pair, next)).To(Succeed())
	g.Expect(verify(pair, old)).NotTo(Succeed())
	g.Expect(pair.Key).NotTo(Equal(earlier.Key))
	g.Expect(tls.X509KeyPair(pair.Certificate, pair.Key)).To(HaveField("Certificate", HaveLen(2)))
}

func TestASuccessorUnderTheSameRootIsRefused(t *testing.T) {
	company, rotation := newCA("company", nil), caRotation()
	rotation.Current.Authorities[credentials.ServerCA] = newCA("old", &company)
	bringCA(&rotation, newCA("new", &company))
	_, err := keyring.Keyring{}.WithNextAuthorities(rotation)
	expectRefusal(NewWithT(t), err, rotation, "site-ca", "root that they share")
}

func TestWhichKubeconfigsOutliveTheOldCAs(t *testing.T) {
	g, rotation := NewWithT(t), caRotation()
	ring := must(keyring.Keyring{}.WithNextAuthorities(rotation))
	old, next := rotation.Current.Authorities, ring.Next.Authorities
	client := leafOf(next[credentials.ClientCA]).Certificate
	g.Expect(next.Admit(ring.Transition[credentials.ServerCA].Certificate, client)).To(BeTrue())
	g.Expect(next.Admit(next[credentials.ServerCA].Certificate, nil)).To(BeTrue(), "a bearer token")
	g.Expect(next.Admit(old[credentials.ServerCA].Certificate, client)).To(BeFalse())
	g.Expect(next.Admit(next[credentials.ServerCA].Certificate, leafOf(old[credentials.ClientCA]).Certificate)).To(BeFalse())
}
