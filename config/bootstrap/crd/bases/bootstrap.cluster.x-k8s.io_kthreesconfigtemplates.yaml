---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: kthreesconfigtemplates.bootstrap.cluster.x-k8s.io
spec:
  group: bootstrap.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: KThreesConfigTemplate
    listKind: KThreesConfigTemplateList
    plural: kthreesconfigtemplates
    singular: kthreesconfigtemplate
  scope: Namespaced
  versions:
  - deprecated: true
    deprecationWarning: bootstrap.cluster.x-k8s.io/v1beta1 is deprecated; use bootstrap.cluster.x-k8s.io/v1beta2
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: KThreesConfigTemplate is what KThreesConfigs are made from.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec holds the template.
            properties:
              template:
                description: template is copied into each new KThreesConfig. An edit
                  reaches only the Machines made after it.
                properties:
                  metadata:
                    description: metadata holds the labels and annotations of each
                      new KThreesConfig.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: |-
                          annotations is an unstructured key value map stored with a resource that may be
                          set by external tools to store and retrieve arbitrary metadata. They are not
                          queryable and should be preserved when modifying objects.
                          More info: http://kubernetes.io/docs/user-guide/annotations
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: |-
                          labels is a map of string keys and values that can be used to organize and categorize
                          (scope and select) objects. May match selectors of replication controllers
                          and services.
                          More info: http://kubernetes.io/docs/user-guide/labels
                        type: object
                    type: object
                  spec:
                    description: spec is the node's configuration.
                    properties:
                      agentConfig:
                        description: agentConfig holds the settings of every node,
                          servers included.
                        properties:
                          airGapped:
                            description: airGapped installs with a script and a k3s
                              binary that the image already holds, and downloads nothing.
                            type: boolean
                          airGappedInstallScriptPath:
                            description: airGappedInstallScriptPath is the script
                              that airGapped runs. Unset, it is /opt/install.sh.
                            maxLength: 4096
                            type: string
                          extraConfig:
                            additionalProperties:
                              x-kubernetes-preserve-unknown-fields: true
                            description: |-
                              extraConfig holds further keys of k3s's config.yaml that agents know: each a string, number, boolean or list.
                              A key wins over the field that sets it, or adds to it if it ends in `+`.
                            maxProperties: 256
                            type: object
                          joinTokenTTLSeconds:
                            description: |-
                              joinTokenTTLSeconds gives a worker a token of its own with this lifetime, in place of the cluster's agent token.
                              It is extended until the Node exists. Servers cannot join by one.
                            format: int32
                            minimum: 60
                            type: integer
                          kubeProxyArgs:
                            description: kubeProxyArgs are `flag=value` arguments
                              of kube-proxy.
                            items:
                              maxLength: 8192
                              type: string
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                          kubeletArgs:
                            description: kubeletArgs are `flag=value` arguments of
                              the kubelet.
                            items:
                              maxLength: 8192
                              type: string
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                          nodeExternalIP:
                            description: nodeExternalIP holds the Node's external
                              addresses, separated by commas.
                            maxLength: 2048
                            type: string
                          nodeIP:
                            description: nodeIP holds the Node's internal addresses,
                              separated by commas. Unset, k3s takes that of the default
                              route.
                            maxLength: 2048
                            type: string
                          nodeIPFrom:
                            description: nodeIPFrom picks the Node's internal addresses
                              at the first boot, in place of nodeIP. It needs no jinja.
                            properties:
                              interface:
                                description: interface is the only one to look at.
                                  Without subnets, its first IPv4 address is taken,
                                  or else its first IPv6 one.
                                maxLength: 15
                                type: string
                              subnets:
                                description: 'subnets gives one address from each:
                                  one range, or an IPv4 and an IPv6 one.'
                                items:
                                  maxLength: 64
                                  type: string
                                maxItems: 2
                                type: array
                                x-kubernetes-list-type: atomic
                            type: object
                          nodeLabels:
                            description: nodeLabels are `key=value` labels that the
                              kubelet registers with.
                            items:
                              maxLength: 2048
                              type: string
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                          nodeName:
                            description: nodeName is the Node's name, usually jinja
                              such as `{{ ds.meta_data.local_hostname }}`. Unset,
                              k3s uses the host name.
                            maxLength: 2048
                            type: string
                          nodeTaints:
                            description: nodeTaints are `key=value:Effect` taints
                              that the kubelet registers with.
                            items:
                              maxLength: 2048
                              type: string
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                          privateRegistry:
                            description: privateRegistry is the path of k3s's registries.yaml
                              on the node.
                            maxLength: 4096
                            type: string
                          providerID:
                            description: providerID is the Node's providerID, usually
                              jinja. Set it where no cloud controller or infrastructure
                              provider does.
                            maxLength: 2048
                            type: string
                        type: object
                      compress:
                        description: compress gzips the user data, and wraps it in
                          a form that is text.
                        type: boolean
                      extraUserData:
                        description: extraUserData is a cloud-config document, or
                          under Ignition an Ignition v3 config, that is merged with
                          ours.
                        maxLength: 262144
                        type: string
                      files:
                        description: files are written before any command runs.
                        items:
                          description: File is a file to write on the node.
                          properties:
                            append:
                              description: append adds the content, as whole lines,
                                to what the file has. The file keeps its owner and
                                permissions.
                              type: boolean
                            content:
                              description: content is the file's content. It may hold
                                jinja over cloud-init's instance data.
                              maxLength: 1048576
                              type: string
                            contentFrom:
                              description: contentFrom takes the content from another
                                object, instead of content.
                              properties:
                                configMap:
                                  description: configMap is a key of a ConfigMap in
                                    the same namespace, in its data or binaryData.
                                  properties:
                                    key:
                                      description: key is the key in the object's
                                        data.
                                      maxLength: 253
                                      type: string
                                    name:
                                      description: name is the object's name.
                                      maxLength: 253
                                      type: string
                                  required:
                                  - key
                                  - name
                                  type: object
                                secret:
                                  description: secret is a key of a Secret in the
                                    same namespace.
                                  properties:
                                    key:
                                      description: key is the key in the object's
                                        data.
                                      maxLength: 253
                                      type: string
                                    name:
                                      description: name is the object's name.
                                      maxLength: 253
                                      type: string
                                  required:
                                  - key
                                  - name
                                  type: object
                              type: object
                            encoding:
                              description: encoding says how the given content is
                                encoded. The file lands decoded.
                              enum:
                              - base64
                              - gzip
                              - gzip+base64
                              type: string
                            owner:
                              description: owner is `user:group`, by name or number.
                                Unset, it is root.
                              maxLength: 256
                              type: string
                            path:
                              description: path is absolute.
                              maxLength: 4096
                              type: string
                            permissions:
                              description: permissions is an octal mode in quotes,
                                such as "0640". Unset, it is 0644.
                              maxLength: 16
                              type: string
                            template:
                              description: |-
                                template forces jinja on or off. Unset, content is a template if it uses cloud-init's instance data,
                                and what has an encoding or comes from contentFrom is none.
                              type: boolean
                          required:
                          - path
                          type: object
                        maxItems: 1000
                        type: array
                        x-kubernetes-list-type: atomic
                      format:
                        description: format is the boot system of the image. Unset,
                          it is cloud-config. Ignition has no jinja.
                        enum:
                        - cloud-config
                        - ignition
                        type: string
                      hardening:
                        description: hardening applies a profile of settings. CIS
                          follows k3s's guide to that benchmark. What you set yourself
                          wins over it.
                        enum:
                        - CIS
                        type: string
                      install:
                        description: install sets where k3s comes from and how it
                          is verified.
                        properties:
                          artifactURL:
                            description: |-
                              artifactURL is a mirror of k3s's releases, which holds `<version>/k3s` and `<version>/sha256sum-<arch>.txt`.
                              Unset, the binary comes from k3s's releases on GitHub.
                            maxLength: 2048
                            type: string
                          binarySHA256:
                            description: |-
                              binarySHA256 is the checksum that the k3s binary must have, in hexadecimal. It fits one version and architecture.
                              Unset, the checksum comes from where the binary does.
                            maxLength: 64
                            type: string
                          env:
                            additionalProperties:
                              description: BoundedString is a map's value.
                              maxLength: 8192
                              type: string
                            description: env holds further variables for the install
                              script, such as INSTALL_K3S_BIN_DIR.
                            maxProperties: 100
                            type: object
                          scriptSHA256:
                            description: scriptSHA256 is the checksum that the script
                              must have, in hexadecimal.
                            maxLength: 64
                            type: string
                          scriptURL:
                            description: scriptURL is where k3s's install script is
                              fetched from. Unset, it is https://get.k3s.io.
                            maxLength: 2048
                            type: string
                          timeoutSeconds:
                            description: timeoutSeconds bounds each download and each
                              run of the install script. Unset, it is 900.
                            format: int32
                            minimum: 1
                            type: integer
                        type: object
                      kernelModules:
                        description: kernelModules are loaded before k3s starts, and
                          at each later boot.
                        items:
                          maxLength: 64
                          type: string
                        maxItems: 100
                        type: array
                        x-kubernetes-list-type: atomic
                      ntp:
                        description: ntp sets how the node keeps time.
                        properties:
                          enabled:
                            description: enabled sets up an NTP client. Unset, it
                              is true if there are servers; false leaves the image's
                              own setting alone.
                            type: boolean
                          servers:
                            description: servers are the NTP servers.
                            items:
                              maxLength: 2048
                              type: string
                            maxItems: 100
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                      postK3sCommands:
                        description: postK3sCommands run in order after k3s has started.
                          They may reboot the node.
                        items:
                          maxLength: 131072
                          type: string
                        maxItems: 1000
                        type: array
                        x-kubernetes-list-type: atomic
                      preK3sCommands:
                        description: preK3sCommands run in order before k3s is installed,
                          when /etc/rancher/k3s/config.yaml already exists.
                        items:
                          maxLength: 131072
                          type: string
                        maxItems: 1000
                        type: array
                        x-kubernetes-list-type: atomic
                      proxy:
                        description: proxy is the HTTP proxy of the install, of k3s
                          and of containerd.
                        properties:
                          httpProxy:
                            description: httpProxy is the URL of the proxy for plain
                              HTTP.
                            maxLength: 2048
                            type: string
                          httpsProxy:
                            description: httpsProxy is the URL of the proxy for HTTPS.
                            maxLength: 2048
                            type: string
                          noProxy:
                            description: |-
                              noProxy holds the hosts, domains and ranges that are reached directly. Name the nodes' own range here.
                              Loopback, the Pod and Service ranges, the cluster's domain and the control-plane endpoint are always added.
                            items:
                              maxLength: 2048
                              type: string
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                      registries:
                        description: registries sets mirrors and credentials for container
                          images.
                        properties:
                          configs:
                            additionalProperties:
                              description: RegistryConfig holds the credentials and
                                TLS settings of one host.
                              properties:
                                authSecretName:
                                  description: authSecretName is a Secret with the
                                    keys `username` and `password`, or `identity_token`.
                                  maxLength: 253
                                  type: string
                                insecureSkipVerify:
                                  description: insecureSkipVerify accepts any certificate
                                    from this host.
                                  type: boolean
                                tlsSecretName:
                                  description: tlsSecretName is a Secret with the
                                    key `ca.crt`, a client certificate in `tls.crt`
                                    and `tls.key`, or all three.
                                  maxLength: 253
                                  type: string
                              type: object
                            description: configs holds credentials and TLS settings,
                              by the `host` or `host:port` that is contacted.
                            maxProperties: 100
                            type: object
                          mirrors:
                            additionalProperties:
                              description: RegistryMirror says where one registry's
                                images are pulled from.
                              properties:
                                endpoint:
                                  description: endpoint holds URLs that are tried
                                    in order, before the registry itself.
                                  items:
                                    maxLength: 2048
                                    type: string
                                  maxItems: 32
                                  type: array
                                  x-kubernetes-list-type: atomic
                                rewrite:
                                  additionalProperties:
                                    description: BoundedString is a map's value.
                                    maxLength: 8192
                                    type: string
                                  description: rewrite maps regular expressions over
                                    a repository's name to its name on the mirror.
                                  maxProperties: 100
                                  type: object
                              type: object
                            description: mirrors says where images are pulled from,
                              by the registry in their name. `*` stands for all others.
                            maxProperties: 100
                            type: object
                        type: object
                      serverConfig:
                        description: serverConfig holds the settings of servers. A
                          worker reads only cloudProviderName from it.
                        properties:
                          advertiseAddress:
                            description: advertiseAddress is the address at which
                              other nodes reach this server.
                            maxLength: 2048
                            type: string
                          advertisePort:
                            description: advertisePort is the port at which other
                              nodes reach this server. Unset, it is httpsListenPort.
                            maxLength: 2048
                            type: string
                          bindAddress:
                            description: bindAddress is the address that k3s listens
                              on. Unset, it listens on all.
                            maxLength: 2048
                            type: string
                          cloudProviderName:
                            description: cloudProviderName is the kubelet's `cloud-provider`,
                              on every role. Unset, it becomes `external`; an empty
                              string passes nothing.
                            maxLength: 256
                            type: string
                          clusterCidr:
                            description: |-
                              clusterCidr holds the Pod ranges, separated by commas. Unset, it comes from the Cluster's clusterNetwork.pods.
                              Fixed once the cluster is initialized.
                            maxLength: 2048
                            type: string
                          clusterDNS:
                            description: |-
                              clusterDNS holds the addresses of the DNS Service, separated by commas. Unset, it is the tenth address of each Service range.
                              Fixed once the cluster is initialized.
                            maxLength: 2048
                            type: string
                          clusterDomain:
                            description: |-
                              clusterDomain is the DNS domain of Services. Unset, it comes from the Cluster's clusterNetwork.serviceDomain.
                              Fixed once the cluster is initialized.
                            maxLength: 2048
                            type: string
                          datastore:
                            description: |-
                              datastore keeps the cluster's data in a database, in place of etcd on the servers.
                              Whether it is set is fixed once the cluster is initialized.
                            properties:
                              secretName:
                                description: |-
                                  secretName is a Secret with k3s's `datastore-endpoint` in the key `endpoint`.
                                  It may also have `ca.crt`, and a client certificate in `tls.crt` and `tls.key`.
                                maxLength: 253
                                type: string
                            required:
                            - secretName
                            type: object
                          disableCloudController:
                            description: |-
                              disableCloudController turns off k3s's own cloud controller. Unset, it becomes true.
                              Fixed once the cluster is initialized.
                            type: boolean
                          disableComponents:
                            description: |-
                              disableComponents names packaged components and manifests that k3s must not deploy, such as traefik.
                              Whether it names servicelb is fixed once the cluster is initialized.
                            items:
                              maxLength: 2048
                              type: string
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                          disableExternalCloudProvider:
                            description: |-
                              disableExternalCloudProvider has no effect in API v1beta2. In v1beta1, true stands for the two values below.

                              Deprecated: set disableCloudController to false and cloudProviderName to an empty string.
                            type: boolean
                          disableKubeProxy:
                            description: disableKubeProxy turns off kube-proxy on
                              all nodes.
                            type: boolean
                          disableNetworkPolicy:
                            description: disableNetworkPolicy turns off k3s's network
                              policy controller. Fixed once the cluster is initialized.
                            type: boolean
                          etcdProxyImage:
                            description: |-
                              etcdProxyImage has no effect.

                              Deprecated: etcd is reached through the control-plane endpoint, with no proxy Pod.
                            maxLength: 2048
                            type: string
                          etcdSnapshots:
                            description: etcdSnapshots sets when the servers take
                              snapshots of etcd, and where those go.
                            properties:
                              compress:
                                description: compress zips each snapshot.
                                type: boolean
                              retention:
                                description: retention is how many rounds of scheduled
                                  snapshots are kept, on each server and in S3. Unset,
                                  it is 5; 0 keeps all.
                                format: int32
                                maximum: 100000
                                minimum: 0
                                type: integer
                              s3:
                                description: s3 uploads each snapshot. Adding or removing
                                  it replaces the servers; a change within it does
                                  not.
                                properties:
                                  folder:
                                    description: |-
                                      folder holds this cluster's snapshots and no other's. An empty string is the top of the bucket.
                                      Unset, it is `<namespace>/<cluster>`, under the Secret's `etcd-s3-folder` if that has one.
                                    maxLength: 512
                                    type: string
                                  secretName:
                                    description: |-
                                      secretName is a Secret with k3s's keys `etcd-s3-bucket`, `etcd-s3-access-key` and `etcd-s3-secret-key`,
                                      and optionally its others, such as `etcd-s3-endpoint` and `etcd-s3-region`.
                                    maxLength: 253
                                    type: string
                                required:
                                - secretName
                                type: object
                              schedule:
                                description: schedule is a cron expression, in the
                                  servers' time zone. Unset, it is `0 */12 * * *`.
                                maxLength: 256
                                type: string
                            type: object
                          extraConfig:
                            additionalProperties:
                              x-kubernetes-preserve-unknown-fields: true
                            description: |-
                              extraConfig holds further keys of a server's config.yaml: each a string, number, boolean or list.
                              A key wins over the field that sets it and over agentConfig.extraConfig, or adds to them if it ends in `+`.
                            maxProperties: 256
                            type: object
                          flannelBackend:
                            description: |-
                              flannelBackend is Flannel's backend, or `none` to bring another CNI. Unset, it is vxlan.
                              Fixed once the cluster is initialized.
                            enum:
                            - none
                            - vxlan
                            - host-gw
                            - wireguard-native
                            type: string
                          httpsListenPort:
                            description: httpsListenPort is the port that k3s listens
                              on. Unset, it is 6443.
                            maxLength: 2048
                            type: string
                          kubeAPIServerArg:
                            description: |-
                              kubeAPIServerArg holds `flag=value` arguments of the API server.
                              `anonymous-auth=true` is added for load balancers' probes, unless that flag or `authentication-config` is given here.
                            items:
                              maxLength: 8192
                              type: string
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                          kubeCloudControllerManagerArgs:
                            description: kubeCloudControllerManagerArgs are `flag=value`
                              arguments of k3s's own cloud controller.
                            items:
                              maxLength: 8192
                              type: string
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                          kubeControllerManagerArgs:
                            description: kubeControllerManagerArgs are `flag=value`
                              arguments of the controller manager.
                            items:
                              maxLength: 8192
                              type: string
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                          kubeSchedulerArgs:
                            description: kubeSchedulerArgs are `flag=value` arguments
                              of the scheduler.
                            items:
                              maxLength: 8192
                              type: string
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                          secretsEncryption:
                            description: secretsEncryption encrypts Secrets in the
                              datastore. Fixed once the cluster is initialized.
                            type: boolean
                          serviceCidr:
                            description: |-
                              serviceCidr holds the Service ranges, separated by commas. Unset, it comes from the Cluster's clusterNetwork.services.
                              Fixed once the cluster is initialized.
                            maxLength: 2048
                            type: string
                          systemDefaultRegistry:
                            description: systemDefaultRegistry is the registry from
                              which all nodes pull k3s's own images.
                            maxLength: 2048
                            type: string
                          tlsSan:
                            description: tlsSan holds further names and addresses
                              for the API server's certificate. The control-plane
                              endpoint is always added.
                            items:
                              maxLength: 2048
                              type: string
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                      stopOnCommandFailure:
                        description: stopOnCommandFailure makes a command that fails
                          end the boot. Unset or false, the boot goes on.
                        type: boolean
                      sysctls:
                        additionalProperties:
                          description: SysctlValue is that of a kernel setting. A
                            number needs quotes.
                          maxLength: 1024
                          type: string
                        description: sysctls are kernel settings by name, such as
                          `vm.max_map_count`. They are set after the modules are loaded,
                          and at each later boot.
                        maxProperties: 200
                        type: object
                      users:
                        description: users are accounts to create. Under cloud-init
                          they replace the image's default user.
                        items:
                          description: User is an account to create on the node.
                          properties:
                            gecos:
                              description: gecos is the account's comment, usually
                                a full name.
                              maxLength: 256
                              type: string
                            groups:
                              description: groups holds further groups, separated
                                by commas.
                              maxLength: 1024
                              type: string
                            homeDir:
                              description: homeDir is the home directory. Unset, it
                                is under /home.
                              maxLength: 4096
                              type: string
                            lockPassword:
                              description: lockPassword forbids logging in with the
                                password. Unset, it is true.
                              type: boolean
                            name:
                              description: name is the login name.
                              maxLength: 256
                              type: string
                            passwd:
                              description: passwd is a hashed password, as in /etc/shadow.
                              maxLength: 1024
                              type: string
                            passwdFrom:
                              description: passwdFrom takes the hashed password from
                                a Secret, instead of passwd.
                              properties:
                                secret:
                                  description: secret is a key of a Secret in the
                                    same namespace.
                                  properties:
                                    key:
                                      description: key is the key in the object's
                                        data.
                                      maxLength: 253
                                      type: string
                                    name:
                                      description: name is the object's name.
                                      maxLength: 253
                                      type: string
                                  required:
                                  - key
                                  - name
                                  type: object
                              required:
                              - secret
                              type: object
                            primaryGroup:
                              description: primaryGroup is the account's own group.
                                Unset, it is a new group of the account's name.
                              maxLength: 256
                              type: string
                            shell:
                              description: shell is the login shell.
                              maxLength: 4096
                              type: string
                            sshAuthorizedKeys:
                              description: sshAuthorizedKeys are the public keys that
                                may log in.
                              items:
                                maxLength: 8192
                                type: string
                              maxItems: 100
                              type: array
                              x-kubernetes-list-type: atomic
                            sudo:
                              description: sudo is a sudoers rule without the name,
                                such as `ALL=(ALL) NOPASSWD:ALL`.
                              maxLength: 1024
                              type: string
                          required:
                          - name
                          type: object
                        maxItems: 100
                        type: array
                        x-kubernetes-list-type: atomic
                      version:
                        description: |-
                          version is the k3s release to install, such as v1.35.1+k3s1.
                          Leave it unset to install the version of the Machine or MachinePool.
                        maxLength: 256
                        type: string
                    type: object
                type: object
            required:
            - template
            type: object
        type: object
    served: true
    storage: false
  - additionalPrinterColumns:
    - jsonPath: .metadata.ownerReferences[?(@.kind=="ClusterClass")].name
      name: ClusterClass
      type: string
    - jsonPath: .metadata.ownerReferences[?(@.kind=="Cluster")].name
      name: Cluster
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: KThreesConfigTemplate is what a MachineDeployment or a ClusterClass
          makes KThreesConfigs from.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec holds the template.
            properties:
              template:
                description: template is copied into each new KThreesConfig. An edit
                  reaches only the Machines made after it.
                properties:
                  metadata:
                    description: metadata holds the labels and annotations of each
                      new KThreesConfig.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: |-
                          annotations is an unstructured key value map stored with a resource that may be
                          set by external tools to store and retrieve arbitrary metadata. They are not
                          queryable and should be preserved when modifying objects.
                          More info: http://kubernetes.io/docs/user-guide/annotations
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: |-
                          labels is a map of string keys and values that can be used to organize and categorize
                          (scope and select) objects. May match selectors of replication controllers
                          and services.
                          More info: http://kubernetes.io/docs/user-guide/labels
                        type: object
                    type: object
                  spec:
                    description: spec is the node's configuration.
                    properties:
                      agentConfig:
                        description: agentConfig holds the settings of every node,
                          servers included.
                        properties:
                          airGapped:
                            description: airGapped installs with a script and a k3s
                              binary that the image already holds, and downloads nothing.
                            type: boolean
                          airGappedInstallScriptPath:
                            description: airGappedInstallScriptPath is the script
                              that airGapped runs. Unset, it is /opt/install.sh.
                            maxLength: 4096
                            type: string
                          extraConfig:
                            additionalProperties:
                              x-kubernetes-preserve-unknown-fields: true
                            description: |-
                              extraConfig holds further keys of k3s's config.yaml that agents know: each a string, number, boolean or list.
                              A key wins over the field that sets it, or adds to it if it ends in `+`.
                            maxProperties: 256
                            type: object
                          joinTokenTTLSeconds:
                            description: |-
                              joinTokenTTLSeconds gives a worker a token of its own with this lifetime, in place of the cluster's agent token.
                              It is extended until the Node exists. Servers cannot join by one.
                            format: int32
                            minimum: 60
                            type: integer
                          kubeProxyArgs:
                            description: kubeProxyArgs are `flag=value` arguments
                              of kube-proxy.
                            items:
                              maxLength: 8192
                              type: string
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                          kubeletArgs:
                            description: kubeletArgs are `flag=value` arguments of
                              the kubelet.
                            items:
                              maxLength: 8192
                              type: string
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                          nodeExternalIP:
                            description: nodeExternalIP holds the Node's external
                              addresses, separated by commas.
                            maxLength: 2048
                            type: string
                          nodeIP:
                            description: nodeIP holds the Node's internal addresses,
                              separated by commas. Unset, k3s takes that of the default
                              route.
                            maxLength: 2048
                            type: string
                          nodeIPFrom:
                            description: nodeIPFrom picks the Node's internal addresses
                              at the first boot, in place of nodeIP. It needs no jinja.
                            properties:
                              interface:
                                description: interface is the only one to look at.
                                  Without subnets, its first IPv4 address is taken,
                                  or else its first IPv6 one.
                                maxLength: 15
                                type: string
                              subnets:
                                description: 'subnets gives one address from each:
                                  one range, or an IPv4 and an IPv6 one.'
                                items:
                                  maxLength: 64
                                  type: string
                                maxItems: 2
                                type: array
                                x-kubernetes-list-type: atomic
                            type: object
                          nodeLabels:
                            description: nodeLabels are `key=value` labels that the
                              kubelet registers with.
                            items:
                              maxLength: 2048
                              type: string
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                          nodeName:
                            description: nodeName is the Node's name, usually jinja
                              such as `{{ ds.meta_data.local_hostname }}`. Unset,
                              k3s uses the host name.
                            maxLength: 2048
                            type: string
                          nodeTaints:
                            description: nodeTaints are `key=value:Effect` taints
                              that the kubelet registers with.
                            items:
                              maxLength: 2048
                              type: string
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                          privateRegistry:
                            description: privateRegistry is the path of k3s's registries.yaml
                              on the node.
                            maxLength: 4096
                            type: string
                          providerID:
                            description: providerID is the Node's providerID, usually
                              jinja. Set it where no cloud controller or infrastructure
                              provider does.
                            maxLength: 2048
                            type: string
                        type: object
                      compress:
                        description: compress gzips the user data, and wraps it in
                          a form that is text.
                        type: boolean
                      extraUserData:
                        description: extraUserData is a cloud-config document, or
                          under Ignition an Ignition v3 config, that is merged with
                          ours.
                        maxLength: 262144
                        type: string
                      files:
                        description: files are written before any command runs.
                        items:
                          description: File is a file to write on the node.
                          properties:
                            append:
                              description: append adds the content, as whole lines,
                                to what the file has. The file keeps its owner and
                                permissions.
                              type: boolean
                            content:
                              description: content is the file's content. It may hold
                                jinja over cloud-init's instance data.
                              maxLength: 1048576
                              type: string
                            contentFrom:
                              description: contentFrom takes the content from another
                                object, instead of content.
                              properties:
                                configMap:
                                  description: configMap is a key of a ConfigMap in
                                    the same namespace, in its data or binaryData.
                                  properties:
                                    key:
                                      description: key is the key in the object's
                                        data.
                                      maxLength: 253
                                      type: string
                                    name:
                                      description: name is the object's name.
                                      maxLength: 253
                                      type: string
                                  required:
                                  - key
                                  - name
                                  type: object
                                secret:
                                  description: secret is a key of a Secret in the
                                    same namespace.
                                  properties:
                                    key:
                                      description: key is the key in the object's
                                        data.
                                      maxLength: 253
                                      type: string
                                    name:
                                      description: name is the object's name.
                                      maxLength: 253
                                      type: string
                                  required:
                                  - key
                                  - name
                                  type: object
                              type: object
                            encoding:
                              description: encoding says how the given content is
                                encoded. The file lands decoded.
                              enum:
                              - base64
                              - gzip
                              - gzip+base64
                              type: string
                            owner:
                              description: owner is `user:group`, by name or number.
                                Unset, it is root.
                              maxLength: 256
                              type: string
                            path:
                              description: path is absolute.
                              maxLength: 4096
                              type: string
                            permissions:
                              description: permissions is an octal mode in quotes,
                                such as "0640". Unset, it is 0644.
                              maxLength: 16
                              type: string
                            template:
                              description: |-
                                template forces jinja on or off. Unset, content is a template if it uses cloud-init's instance data,
                                and what has an encoding or comes from contentFrom is none.
                              type: boolean
                          required:
                          - path
                          type: object
                        maxItems: 1000
                        type: array
                        x-kubernetes-list-type: atomic
                      format:
                        description: format is the boot system of the image. Unset,
                          it is cloud-config. Ignition has no jinja.
                        enum:
                        - cloud-config
                        - ignition
                        type: string
                      hardening:
                        description: hardening applies a profile of settings. CIS
                          follows k3s's guide to that benchmark. What you set yourself
                          wins over it.
                        enum:
                        - CIS
                        type: string
                      install:
                        description: install sets where k3s comes from and how it
                          is verified.
                        properties:
                          artifactURL:
                            description: |-
                              artifactURL is a mirror of k3s's releases, which holds `<version>/k3s` and `<version>/sha256sum-<arch>.txt`.
                              Unset, the binary comes from k3s's releases on GitHub.
                            maxLength: 2048
                            type: string
                          binarySHA256:
                            description: |-
                              binarySHA256 is the checksum that the k3s binary must have, in hexadecimal. It fits one version and architecture.
                              Unset, the checksum comes from where the binary does.
                            maxLength: 64
                            type: string
                          env:
                            additionalProperties:
                              description: BoundedString is a map's value.
                              maxLength: 8192
                              type: string
                            description: env holds further variables for the install
                              script, such as INSTALL_K3S_BIN_DIR.
                            maxProperties: 100
                            type: object
                          scriptSHA256:
                            description: scriptSHA256 is the checksum that the script
                              must have, in hexadecimal.
                            maxLength: 64
                            type: string
                          scriptURL:
                            description: scriptURL is where k3s's install script is
                              fetched from. Unset, it is https://get.k3s.io.
                            maxLength: 2048
                            type: string
                          timeoutSeconds:
                            description: timeoutSeconds bounds each download and each
                              run of the install script. Unset, it is 900.
                            format: int32
                            minimum: 1
                            type: integer
                        type: object
                      kernelModules:
                        description: kernelModules are loaded before k3s starts, and
                          at each later boot.
                        items:
                          maxLength: 64
                          type: string
                        maxItems: 100
                        type: array
                        x-kubernetes-list-type: atomic
                      ntp:
                        description: ntp sets how the node keeps time.
                        properties:
                          enabled:
                            description: enabled sets up an NTP client. Unset, it
                              is true if there are servers; false leaves the image's
                              own setting alone.
                            type: boolean
                          servers:
                            description: servers are the NTP servers.
                            items:
                              maxLength: 2048
                              type: string
                            maxItems: 100
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                      postK3sCommands:
                        description: postK3sCommands run in order after k3s has started.
                          They may reboot the node.
                        items:
                          maxLength: 131072
                          type: string
                        maxItems: 1000
                        type: array
                        x-kubernetes-list-type: atomic
                      preK3sCommands:
                        description: preK3sCommands run in order before k3s is installed,
                          when /etc/rancher/k3s/config.yaml already exists.
                        items:
                          maxLength: 131072
                          type: string
                        maxItems: 1000
                        type: array
                        x-kubernetes-list-type: atomic
                      proxy:
                        description: proxy is the HTTP proxy of the install, of k3s
                          and of containerd.
                        properties:
                          httpProxy:
                            description: httpProxy is the URL of the proxy for plain
                              HTTP.
                            maxLength: 2048
                            type: string
                          httpsProxy:
                            description: httpsProxy is the URL of the proxy for HTTPS.
                            maxLength: 2048
                            type: string
                          noProxy:
                            description: |-
                              noProxy holds the hosts, domains and ranges that are reached directly. Name the nodes' own range here.
                              Loopback, the Pod and Service ranges, the cluster's domain and the control-plane endpoint are always added.
                            items:
                              maxLength: 2048
                              type: string
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                      registries:
                        description: registries sets mirrors and credentials for container
                          images.
                        properties:
                          configs:
                            additionalProperties:
                              description: RegistryConfig holds the credentials and
                                TLS settings of one host.
                              properties:
                                authSecretName:
                                  description: authSecretName is a Secret with the
                                    keys `username` and `password`, or `identity_token`.
                                  maxLength: 253
                                  type: string
                                insecureSkipVerify:
                                  description: insecureSkipVerify accepts any certificate
                                    from this host.
                                  type: boolean
                                tlsSecretName:
                                  description: tlsSecretName is a Secret with the
                                    key `ca.crt`, a client certificate in `tls.crt`
                                    and `tls.key`, or all three.
                                  maxLength: 253
                                  type: string
                              type: object
                            description: configs holds credentials and TLS settings,
                              by the `host` or `host:port` that is contacted.
                            maxProperties: 100
                            type: object
                          mirrors:
                            additionalProperties:
                              description: RegistryMirror says where one registry's
                                images are pulled from.
                              properties:
                                endpoint:
                                  description: endpoint holds URLs that are tried
                                    in order, before the registry itself.
                                  items:
                                    maxLength: 2048
                                    type: string
                                  maxItems: 32
                                  type: array
                                  x-kubernetes-list-type: atomic
                                rewrite:
                                  additionalProperties:
                                    description: BoundedString is a map's value.
                                    maxLength: 8192
                                    type: string
                                  description: rewrite maps regular expressions over
                                    a repository's name to its name on the mirror.
                                  maxProperties: 100
                                  type: object
                              type: object
                            description: mirrors says where images are pulled from,
                              by the registry in their name. `*` stands for all others.
                            maxProperties: 100
                            type: object
                        type: object
                      serverConfig:
                        description: serverConfig holds the settings of servers. A
                          worker reads only cloudProviderName from it.
                        properties:
                          advertiseAddress:
                            description: advertiseAddress is the address at which
                              other nodes reach this server.
                            maxLength: 2048
                            type: string
                          advertisePort:
                            description: advertisePort is the port at which other
                              nodes reach this server. Unset, it is httpsListenPort.
                            maxLength: 2048
                            type: string
                          bindAddress:
                            description: bindAddress is the address that k3s listens
                              on. Unset, it listens on all.
                            maxLength: 2048
                            type: string
                          cloudProviderName:
                            description: cloudProviderName is the kubelet's `cloud-provider`,
                              on every role. Unset, it becomes `external`; an empty
                              string passes nothing.
                            maxLength: 256
                            type: string
                          clusterCidr:
                            description: |-
                              clusterCidr holds the Pod ranges, separated by commas. Unset, it comes from the Cluster's clusterNetwork.pods.
                              Fixed once the cluster is initialized.
                            maxLength: 2048
                            type: string
                          clusterDNS:
                            description: |-
                              clusterDNS holds the addresses of the DNS Service, separated by commas. Unset, it is the tenth address of each Service range.
                              Fixed once the cluster is initialized.
                            maxLength: 2048
                            type: string
                          clusterDomain:
                            description: |-
                              clusterDomain is the DNS domain of Services. Unset, it comes from the Cluster's clusterNetwork.serviceDomain.
                              Fixed once the cluster is initialized.
                            maxLength: 2048
                            type: string
                          datastore:
                            description: |-
                              datastore keeps the cluster's data in a database, in place of etcd on the servers.
                              Whether it is set is fixed once the cluster is initialized.
                            properties:
                              secretName:
                                description: |-
                                  secretName is a Secret with k3s's `datastore-endpoint` in the key `endpoint`.
                                  It may also have `ca.crt`, and a client certificate in `tls.crt` and `tls.key`.
                                maxLength: 253
                                type: string
                            required:
                            - secretName
                            type: object
                          disableCloudController:
                            description: |-
                              disableCloudController turns off k3s's own cloud controller. Unset, it becomes true.
                              Fixed once the cluster is initialized.
                            type: boolean
                          disableComponents:
                            description: |-
                              disableComponents names packaged components and manifests that k3s must not deploy, such as traefik.
                              Whether it names servicelb is fixed once the cluster is initialized.
                            items:
                              maxLength: 2048
                              type: string
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                          disableExternalCloudProvider:
                            description: |-
                              disableExternalCloudProvider has no effect in API v1beta2. In v1beta1, true stands for the two values below.

                              Deprecated: set disableCloudController to false and cloudProviderName to an empty string.
                            type: boolean
                          disableKubeProxy:
                            description: disableKubeProxy turns off kube-proxy on
                              all nodes.
                            type: boolean
                          disableNetworkPolicy:
                            description: disableNetworkPolicy turns off k3s's network
                              policy controller. Fixed once the cluster is initialized.
                            type: boolean
                          etcdProxyImage:
                            description: |-
                              etcdProxyImage has no effect.

                              Deprecated: etcd is reached through the control-plane endpoint, with no proxy Pod.
                            maxLength: 2048
                            type: string
                          etcdSnapshots:
                            description: etcdSnapshots sets when the servers take
                              snapshots of etcd, and where those go.
                            properties:
                              compress:
                                description: compress zips each snapshot.
                                type: boolean
                              retention:
                                description: retention is how many rounds of scheduled
                                  snapshots are kept, on each server and in S3. Unset,
                                  it is 5; 0 keeps all.
                                format: int32
                                maximum: 100000
                                minimum: 0
                                type: integer
                              s3:
                                description: s3 uploads each snapshot. Adding or removing
                                  it replaces the servers; a change within it does
                                  not.
                                properties:
                                  folder:
                                    description: |-
                                      folder holds this cluster's snapshots and no other's. An empty string is the top of the bucket.
                                      Unset, it is `<namespace>/<cluster>`, under the Secret's `etcd-s3-folder` if that has one.
                                    maxLength: 512
                                    type: string
                                  secretName:
                                    description: |-
                                      secretName is a Secret with k3s's keys `etcd-s3-bucket`, `etcd-s3-access-key` and `etcd-s3-secret-key`,
                                      and optionally its others, such as `etcd-s3-endpoint` and `etcd-s3-region`.
                                    maxLength: 253
                                    type: string
                                required:
                                - secretName
                                type: object
                              schedule:
                                description: schedule is a cron expression, in the
                                  servers' time zone. Unset, it is `0 */12 * * *`.
                                maxLength: 256
                                type: string
                            type: object
                          extraConfig:
                            additionalProperties:
                              x-kubernetes-preserve-unknown-fields: true
                            description: |-
                              extraConfig holds further keys of a server's config.yaml: each a string, number, boolean or list.
                              A key wins over the field that sets it and over agentConfig.extraConfig, or adds to them if it ends in `+`.
                            maxProperties: 256
                            type: object
                          flannelBackend:
                            description: |-
                              flannelBackend is Flannel's backend, or `none` to bring another CNI. Unset, it is vxlan.
                              Fixed once the cluster is initialized.
                            enum:
                            - none
                            - vxlan
                            - host-gw
                            - wireguard-native
                            type: string
                          httpsListenPort:
                            description: httpsListenPort is the port that k3s listens
                              on. Unset, it is 6443.
                            maxLength: 2048
                            type: string
                          kubeAPIServerArg:
                            description: |-
                              kubeAPIServerArg holds `flag=value` arguments of the API server.
                              `anonymous-auth=true` is added for load balancers' probes, unless that flag or `authentication-config` is given here.
                            items:
                              maxLength: 8192
                              type: string
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                          kubeCloudControllerManagerArgs:
                            description: kubeCloudControllerManagerArgs are `flag=value`
                              arguments of k3s's own cloud controller.
                            items:
                              maxLength: 8192
                              type: string
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                          kubeControllerManagerArgs:
                            description: kubeControllerManagerArgs are `flag=value`
                              arguments of the controller manager.
                            items:
                              maxLength: 8192
                              type: string
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                          kubeSchedulerArgs:
                            description: kubeSchedulerArgs are `flag=value` arguments
                              of the scheduler.
                            items:
                              maxLength: 8192
                              type: string
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                          secretsEncryption:
                            description: secretsEncryption encrypts Secrets in the
                              datastore. Fixed once the cluster is initialized.
                            type: boolean
                          serviceCidr:
                            description: |-
                              serviceCidr holds the Service ranges, separated by commas. Unset, it comes from the Cluster's clusterNetwork.services.
                              Fixed once the cluster is initialized.
                            maxLength: 2048
                            type: string
                          systemDefaultRegistry:
                            description: systemDefaultRegistry is the registry from
                              which all nodes pull k3s's own images.
                            maxLength: 2048
                            type: string
                          tlsSan:
                            description: tlsSan holds further names and addresses
                              for the API server's certificate. The control-plane
                              endpoint is always added.
                            items:
                              maxLength: 2048
                              type: string
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                      stopOnCommandFailure:
                        description: stopOnCommandFailure makes a command that fails
                          end the boot. Unset or false, the boot goes on.
                        type: boolean
                      sysctls:
                        additionalProperties:
                          description: SysctlValue is that of a kernel setting. A
                            number needs quotes.
                          maxLength: 1024
                          type: string
                        description: sysctls are kernel settings by name, such as
                          `vm.max_map_count`. They are set after the modules are loaded,
                          and at each later boot.
                        maxProperties: 200
                        type: object
                      users:
                        description: users are accounts to create. Under cloud-init
                          they replace the image's default user.
                        items:
                          description: User is an account to create on the node.
                          properties:
                            gecos:
                              description: gecos is the account's comment, usually
                                a full name.
                              maxLength: 256
                              type: string
                            groups:
                              description: groups holds further groups, separated
                                by commas.
                              maxLength: 1024
                              type: string
                            homeDir:
                              description: homeDir is the home directory. Unset, it
                                is under /home.
                              maxLength: 4096
                              type: string
                            lockPassword:
                              description: lockPassword forbids logging in with the
                                password. Unset, it is true.
                              type: boolean
                            name:
                              description: name is the login name.
                              maxLength: 256
                              type: string
                            passwd:
                              description: passwd is a hashed password, as in /etc/shadow.
                              maxLength: 1024
                              type: string
                            passwdFrom:
                              description: passwdFrom takes the hashed password from
                                a Secret, instead of passwd.
                              properties:
                                secret:
                                  description: secret is a key of a Secret in the
                                    same namespace.
                                  properties:
                                    key:
                                      description: key is the key in the object's
                                        data.
                                      maxLength: 253
                                      type: string
                                    name:
                                      description: name is the object's name.
                                      maxLength: 253
                                      type: string
                                  required:
                                  - key
                                  - name
                                  type: object
                              required:
                              - secret
                              type: object
                            primaryGroup:
                              description: primaryGroup is the account's own group.
                                Unset, it is a new group of the account's name.
                              maxLength: 256
                              type: string
                            shell:
                              description: shell is the login shell.
                              maxLength: 4096
                              type: string
                            sshAuthorizedKeys:
                              description: sshAuthorizedKeys are the public keys that
                                may log in.
                              items:
                                maxLength: 8192
                                type: string
                              maxItems: 100
                              type: array
                              x-kubernetes-list-type: atomic
                            sudo:
                              description: sudo is a sudoers rule without the name,
                                such as `ALL=(ALL) NOPASSWD:ALL`.
                              maxLength: 1024
                              type: string
                          required:
                          - name
                          type: object
                        maxItems: 100
                        type: array
                        x-kubernetes-list-type: atomic
                      version:
                        description: |-
                          version is the k3s release to install, such as v1.35.1+k3s1.
                          Leave it unset to install the version of the Machine or MachinePool.
                        maxLength: 256
                        type: string
                    type: object
                type: object
            required:
            - template
            type: object
        type: object
    served: true
    storage: true
    subresources: {}
