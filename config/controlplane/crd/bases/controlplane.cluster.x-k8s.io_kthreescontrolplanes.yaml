---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: kthreescontrolplanes.controlplane.cluster.x-k8s.io
spec:
  group: controlplane.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: KThreesControlPlane
    listKind: KThreesControlPlaneList
    plural: kthreescontrolplanes
    singular: kthreescontrolplane
  scope: Namespaced
  versions:
  - deprecated: true
    deprecationWarning: controlplane.cluster.x-k8s.io/v1beta1 is deprecated; use controlplane.cluster.x-k8s.io/v1beta2
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: KThreesControlPlane has the fields of v1beta2, three of them
          under other names.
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
            description: spec is the desired control plane.
            properties:
              cloudConfig:
                description: |-
                  CloudConfig is a Secret that is kept in the workload cluster's kube-system, for an external cloud controller.
                  It has one source: secret or openStack.
                properties:
                  name:
                    description: name is the Secret's name in the workload cluster.
                      Unset, it is cloud-config.
                    maxLength: 253
                    type: string
                  openStack:
                    description: openStack makes the key `cloud.conf` from the Secret
                      that the OpenStack infrastructure provider uses.
                    properties:
                      cloudName:
                        description: cloudName is the entry of clouds.yaml to use.
                        maxLength: 256
                        type: string
                      extraSections:
                        description: extraSections is text in cloud.conf's own syntax,
                          such as a section [LoadBalancer]. It is added unchanged.
                        maxLength: 65536
                        type: string
                      metadata:
                        description: metadata holds settings of the section [Metadata].
                        properties:
                          searchOrder:
                            description: searchOrder is where an instance's metadata
                              is looked for, in order. Unset, `search-order` is not
                              written.
                            items:
                              enum:
                              - configDrive
                              - metadataService
                              type: string
                            maxItems: 2
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                      mountPath:
                        description: mountPath is where the cloud controller mounts
                          the Secret, and so finds `cacert`. Unset, it is /etc/config.
                        maxLength: 4096
                        type: string
                      secretName:
                        description: secretName is a Secret in the control plane's
                          namespace, with the key `clouds.yaml` and optionally `cacert`.
                        maxLength: 253
                        type: string
                    required:
                    - cloudName
                    - secretName
                    type: object
                  secret:
                    description: secret copies the keys of a Secret as they are.
                    properties:
                      name:
                        description: name is a Secret in the control plane's namespace.
                        maxLength: 253
                        type: string
                    required:
                    - name
                    type: object
                type: object
              infrastructureTemplate:
                description: infrastructureTemplate is machineTemplate.infrastructureRef
                  in v1beta2.
                properties:
                  apiVersion:
                    description: API version of the referent.
                    type: string
                  fieldPath:
                    description: |-
                      If referring to a piece of an object instead of an entire object, this string
                      should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                      For example, if the object reference is to a container within a pod, this would take on a value like:
                      "spec.containers{name}" (where "name" refers to the name of the container that triggered
                      the event) or if no container name is specified "spec.containers[2]" (container with
                      index 2 in this pod). This syntax is chosen only to have some well-defined way of
                      referencing a part of an object.
                    type: string
                  kind:
                    description: |-
                      Kind of the referent.
                      More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                    type: string
                  name:
                    description: |-
                      Name of the referent.
                      More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                    type: string
                  namespace:
                    description: |-
                      Namespace of the referent.
                      More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                    type: string
                  resourceVersion:
                    description: |-
                      Specific resourceVersion to which this reference is made, if any.
                      More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                    type: string
                  uid:
                    description: |-
                      UID of the referent.
                      More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                    type: string
                type: object
                x-kubernetes-map-type: atomic
              initialDatastore:
                enum:
                - Etcd
                - SQLite
                type: string
              kthreesConfigSpec:
                description: KThreesConfigSpec is the configuration of a k3s node.
                properties:
                  agentConfig:
                    description: agentConfig holds the settings of every node, servers
                      included.
                    properties:
                      airGapped:
                        description: airGapped installs with a script and a k3s binary
                          that the image already holds, and downloads nothing.
                        type: boolean
                      airGappedInstallScriptPath:
                        description: airGappedInstallScriptPath is the script that
                          airGapped runs. Unset, it is /opt/install.sh.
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
                        description: kubeProxyArgs are `flag=value` arguments of kube-proxy.
                        items:
                          maxLength: 8192
                          type: string
                        maxItems: 256
                        type: array
                        x-kubernetes-list-type: atomic
                      kubeletArgs:
                        description: kubeletArgs are `flag=value` arguments of the
                          kubelet.
                        items:
                          maxLength: 8192
                          type: string
                        maxItems: 256
                        type: array
                        x-kubernetes-list-type: atomic
                      nodeExternalIP:
                        description: nodeExternalIP holds the Node's external addresses,
                          separated by commas.
                        maxLength: 2048
                        type: string
                      nodeIP:
                        description: nodeIP holds the Node's internal addresses, separated
                          by commas. Unset, k3s takes that of the default route.
                        maxLength: 2048
                        type: string
                      nodeIPFrom:
                        description: nodeIPFrom picks the Node's internal addresses
                          at the first boot, in place of nodeIP. It needs no jinja.
                        properties:
                          interface:
                            description: interface is the only one to look at. Without
                              subnets, its first IPv4 address is taken, or else its
                              first IPv6 one.
                            maxLength: 15
                            type: string
                          subnets:
                            description: 'subnets gives one address from each: one
                              range, or an IPv4 and an IPv6 one.'
                            items:
                              maxLength: 64
                              type: string
                            maxItems: 2
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                      nodeLabels:
                        description: nodeLabels are `key=value` labels that the kubelet
                          registers with.
                        items:
                          maxLength: 2048
                          type: string
                        maxItems: 256
                        type: array
                        x-kubernetes-list-type: atomic
                      nodeName:
                        description: nodeName is the Node's name, usually jinja such
                          as `{{ ds.meta_data.local_hostname }}`. Unset, k3s uses
                          the host name.
                        maxLength: 2048
                        type: string
                      nodeTaints:
                        description: nodeTaints are `key=value:Effect` taints that
                          the kubelet registers with.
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
                    description: compress gzips the user data, and wraps it in a form
                      that is text.
                    type: boolean
                  extraUserData:
                    description: extraUserData is a cloud-config document, or under
                      Ignition an Ignition v3 config, that is merged with ours.
                    maxLength: 262144
                    type: string
                  files:
                    description: files are written before any command runs.
                    items:
                      description: File is a file to write on the node.
                      properties:
                        append:
                          description: append adds the content, as whole lines, to
                            what the file has. The file keeps its owner and permissions.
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
                              description: configMap is a key of a ConfigMap in the
                                same namespace, in its data or binaryData.
                              properties:
                                key:
                                  description: key is the key in the object's data.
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
                              description: secret is a key of a Secret in the same
                                namespace.
                              properties:
                                key:
                                  description: key is the key in the object's data.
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
                          description: encoding says how the given content is encoded.
                            The file lands decoded.
                          enum:
                          - base64
                          - gzip
                          - gzip+base64
                          type: string
                        owner:
                          description: owner is `user:group`, by name or number. Unset,
                            it is root.
                          maxLength: 256
                          type: string
                        path:
                          description: path is absolute.
                          maxLength: 4096
                          type: string
                        permissions:
                          description: permissions is an octal mode in quotes, such
                            as "0640". Unset, it is 0644.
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
                    description: format is the boot system of the image. Unset, it
                      is cloud-config. Ignition has no jinja.
                    enum:
                    - cloud-config
                    - ignition
                    type: string
                  hardening:
                    description: hardening applies a profile of settings. CIS follows
                      k3s's guide to that benchmark. What you set yourself wins over
                      it.
                    enum:
                    - CIS
                    type: string
                  install:
                    description: install sets where k3s comes from and how it is verified.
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
                        description: env holds further variables for the install script,
                          such as INSTALL_K3S_BIN_DIR.
                        maxProperties: 100
                        type: object
                      scriptSHA256:
                        description: scriptSHA256 is the checksum that the script
                          must have, in hexadecimal.
                        maxLength: 64
                        type: string
                      scriptURL:
                        description: scriptURL is where k3s's install script is fetched
                          from. Unset, it is https://get.k3s.io.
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
                    description: kernelModules are loaded before k3s starts, and at
                      each later boot.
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
                        description: enabled sets up an NTP client. Unset, it is true
                          if there are servers; false leaves the image's own setting
                          alone.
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
                    description: proxy is the HTTP proxy of the install, of k3s and
                      of containerd.
                    properties:
                      httpProxy:
                        description: httpProxy is the URL of the proxy for plain HTTP.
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
                          description: RegistryConfig holds the credentials and TLS
                            settings of one host.
                          properties:
                            authSecretName:
                              description: authSecretName is a Secret with the keys
                                `username` and `password`, or `identity_token`.
                              maxLength: 253
                              type: string
                            insecureSkipVerify:
                              description: insecureSkipVerify accepts any certificate
                                from this host.
                              type: boolean
                            tlsSecretName:
                              description: tlsSecretName is a Secret with the key
                                `ca.crt`, a client certificate in `tls.crt` and `tls.key`,
                                or all three.
                              maxLength: 253
                              type: string
                          type: object
                        description: configs holds credentials and TLS settings, by
                          the `host` or `host:port` that is contacted.
                        maxProperties: 100
                        type: object
                      mirrors:
                        additionalProperties:
                          description: RegistryMirror says where one registry's images
                            are pulled from.
                          properties:
                            endpoint:
                              description: endpoint holds URLs that are tried in order,
                                before the registry itself.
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
                              description: rewrite maps regular expressions over a
                                repository's name to its name on the mirror.
                              maxProperties: 100
                              type: object
                          type: object
                        description: mirrors says where images are pulled from, by
                          the registry in their name. `*` stands for all others.
                        maxProperties: 100
                        type: object
                    type: object
                  serverConfig:
                    description: serverConfig holds the settings of servers. A worker
                      reads only cloudProviderName from it.
                    properties:
                      advertiseAddress:
                        description: advertiseAddress is the address at which other
                          nodes reach this server.
                        maxLength: 2048
                        type: string
                      advertisePort:
                        description: advertisePort is the port at which other nodes
                          reach this server. Unset, it is httpsListenPort.
                        maxLength: 2048
                        type: string
                      bindAddress:
                        description: bindAddress is the address that k3s listens on.
                          Unset, it listens on all.
                        maxLength: 2048
                        type: string
                      cloudProviderName:
                        description: cloudProviderName is the kubelet's `cloud-provider`,
                          on every role. Unset, it becomes `external`; an empty string
                          passes nothing.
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
                        description: disableKubeProxy turns off kube-proxy on all
                          nodes.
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
                        description: etcdSnapshots sets when the servers take snapshots
                          of etcd, and where those go.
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
                              it replaces the servers; a change within it does not.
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
                            description: schedule is a cron expression, in the servers'
                              time zone. Unset, it is `0 */12 * * *`.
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
                        description: kubeControllerManagerArgs are `flag=value` arguments
                          of the controller manager.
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
                        description: secretsEncryption encrypts Secrets in the datastore.
                          Fixed once the cluster is initialized.
                        type: boolean
                      serviceCidr:
                        description: |-
                          serviceCidr holds the Service ranges, separated by commas. Unset, it comes from the Cluster's clusterNetwork.services.
                          Fixed once the cluster is initialized.
                        maxLength: 2048
                        type: string
                      systemDefaultRegistry:
                        description: systemDefaultRegistry is the registry from which
                          all nodes pull k3s's own images.
                        maxLength: 2048
                        type: string
                      tlsSan:
                        description: tlsSan holds further names and addresses for
                          the API server's certificate. The control-plane endpoint
                          is always added.
                        items:
                          maxLength: 2048
                          type: string
                        maxItems: 256
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  stopOnCommandFailure:
                    description: stopOnCommandFailure makes a command that fails end
                      the boot. Unset or false, the boot goes on.
                    type: boolean
                  sysctls:
                    additionalProperties:
                      description: SysctlValue is that of a kernel setting. A number
                        needs quotes.
                      maxLength: 1024
                      type: string
                    description: sysctls are kernel settings by name, such as `vm.max_map_count`.
                      They are set after the modules are loaded, and at each later
                      boot.
                    maxProperties: 200
                    type: object
                  users:
                    description: users are accounts to create. Under cloud-init they
                      replace the image's default user.
                    items:
                      description: User is an account to create on the node.
                      properties:
                        gecos:
                          description: gecos is the account's comment, usually a full
                            name.
                          maxLength: 256
                          type: string
                        groups:
                          description: groups holds further groups, separated by commas.
                          maxLength: 1024
                          type: string
                        homeDir:
                          description: homeDir is the home directory. Unset, it is
                            under /home.
                          maxLength: 4096
                          type: string
                        lockPassword:
                          description: lockPassword forbids logging in with the password.
                            Unset, it is true.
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
                          description: passwdFrom takes the hashed password from a
                            Secret, instead of passwd.
                          properties:
                            secret:
                              description: secret is a key of a Secret in the same
                                namespace.
                              properties:
                                key:
                                  description: key is the key in the object's data.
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
                          description: primaryGroup is the account's own group. Unset,
                            it is a new group of the account's name.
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
                          description: sudo is a sudoers rule without the name, such
                            as `ALL=(ALL) NOPASSWD:ALL`.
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
              kubeconfig:
                description: Kubeconfig holds settings of the kubeconfig that KThrees
                  issues for Cluster API and for itself.
                properties:
                  proxySecretName:
                    description: proxySecretName names a Secret whose keys username
                      and password that proxy asks for.
                    maxLength: 253
                    type: string
                  proxyURL:
                    description: proxyURL is an http, https or socks5 proxy through
                      which the management cluster reaches the control-plane endpoint.
                    maxLength: 512
                    type: string
                type: object
              link:
                description: Link has each node dial out to the gateway in the management
                  cluster.
                properties:
                  enabled:
                    description: enabled turns the link on, for new and for running
                      nodes. It needs the gateway. No Machine is replaced, and k3s
                      does not restart.
                    type: boolean
                  fallbackURLs:
                    description: |-
                      fallbackURLs are those of other gateways, which the nodes try when that of this management cluster does not take them.
                      Name the target's here before clusterctl move.
                    items:
                      maxLength: 280
                      type: string
                    maxItems: 3
                    type: array
                    x-kubernetes-list-type: set
                type: object
              machineNaming:
                description: MachineNaming sets how new Machines are named.
                properties:
                  template:
                    description: |-
                      template is a Go template over `.cluster.name`, `.kthreesControlPlane.name` and `.random`, which it must use.
                      Unset, it is `{{ .kthreesControlPlane.name }}-{{ .random }}`. A name is cut to 63 characters and then ends in the random part.
                    maxLength: 256
                    type: string
                type: object
              machineTemplate:
                description: MachineTemplate describes the servers' Machines.
                properties:
                  metadata:
                    description: |-
                      ObjectMeta is metadata that all persisted resources must have, which includes all objects
                      users must create. This is a copy of customizable fields from metav1.ObjectMeta.

                      ObjectMeta is embedded in `Machine.Spec`, `MachineDeployment.Template` and `MachineSet.Template`,
                      which are not top-level Kubernetes objects. Given that metav1.ObjectMeta has lots of special cases
                      and read-only fields which end up in the generated CRD validation, having it as a subset simplifies
                      the API and some issues that can impact user experience.

                      During the [upgrade to controller-tools@v2](https://github.com/kubernetes-sigs/cluster-api/pull/1054)
                      for v1alpha2, we noticed a failure would occur running Cluster API test suite against the new CRDs,
                      specifically `spec.metadata.creationTimestamp in body must be of type string: "null"`.
                      The investigation showed that `controller-tools@v2` behaves differently than its previous version
                      when handling types from [metav1](k8s.io/apimachinery/pkg/apis/meta/v1) package.

                      In more details, we found that embedded (non-top level) types that embedded `metav1.ObjectMeta`
                      had validation properties, including for `creationTimestamp` (metav1.Time).
                      The `metav1.Time` type specifies a custom json marshaller that, when IsZero() is true, returns `null`
                      which breaks validation because the field isn't marked as nullable.

                      In future versions, controller-tools@v2 might allow overriding the type and validation for embedded
                      types. When that happens, this hack should be revisited.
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
                  nodeDeletionTimeout:
                    maxLength: 64
                    pattern: ^(0|([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+)$
                    type: string
                  nodeVolumeDetachTimeout:
                    maxLength: 64
                    pattern: ^(0|([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+)$
                    type: string
                  spec:
                    description: MachineTemplateSpec holds the Machines' settings.
                      All but infrastructureRef change in place.
                    properties:
                      deletion:
                        description: deletion bounds the steps of deleting a Machine.
                        properties:
                          nodeDeletionTimeoutSeconds:
                            description: nodeDeletionTimeoutSeconds bounds the attempts
                              to delete the Node. Unset, Cluster API allows 10; 0
                              means no limit.
                            format: int32
                            minimum: 0
                            type: integer
                          nodeDrainTimeoutSeconds:
                            description: nodeDrainTimeoutSeconds bounds the drain.
                              Unset or 0, there is no limit.
                            format: int32
                            minimum: 0
                            type: integer
                          nodeVolumeDetachTimeoutSeconds:
                            description: nodeVolumeDetachTimeoutSeconds bounds the
                              wait for volumes to detach. Unset or 0, there is no
                              limit.
                            format: int32
                            minimum: 0
                            type: integer
                        type: object
                      infrastructureRef:
                        description: |-
                          infrastructureRef is the infrastructure provider's machine template, in the same namespace.
                          Naming another one replaces the servers.
                        properties:
                          apiGroup:
                            description: |-
                              apiGroup is the group of the resource being referenced.
                              apiGroup must be fully qualified domain name.
                              The corresponding version for this reference will be looked up from the contract
                              labels of the corresponding CRD of the resource being referenced.
                            maxLength: 253
                            minLength: 1
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          kind:
                            description: |-
                              kind of the resource being referenced.
                              kind must consist of alphanumeric characters or '-', start with an alphabetic character, and end with an alphanumeric character.
                            maxLength: 63
                            minLength: 1
                            pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                            type: string
                          name:
                            description: |-
                              name of the resource being referenced.
                              name must consist of lower case alphanumeric characters, '-' or '.', and must start and end with an alphanumeric character.
                            maxLength: 253
                            minLength: 1
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                        required:
                        - apiGroup
                        - kind
                        - name
                        type: object
                      readinessGates:
                        description: |-
                          readinessGates are further conditions that a Machine needs in order to be Ready.
                          AgentHealthy is always added, and with embedded etcd EtcdMemberHealthy.
                        items:
                          description: MachineReadinessGate contains the type of a
                            Machine condition to be used as a readiness gate.
                          properties:
                            conditionType:
                              description: |-
                                conditionType refers to a condition with matching type in the Machine's condition list.
                                If the conditions doesn't exist, it will be treated as unknown.
                                Note: Both Cluster API conditions or conditions added by 3rd party controllers can be used as readiness gates.
                              maxLength: 316
                              minLength: 1
                              pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                              type: string
                            polarity:
                              description: |-
                                polarity of the conditionType specified in this readinessGate.
                                Valid values are Positive, Negative and omitted.
                                When omitted, the default behaviour will be Positive.
                                A positive polarity means that the condition should report a true status under normal conditions.
                                A negative polarity means that the condition should report a false status under normal conditions.
                              enum:
                              - Positive
                              - Negative
                              type: string
                          required:
                          - conditionType
                          type: object
                        maxItems: 30
                        type: array
                        x-kubernetes-list-map-keys:
                        - conditionType
                        x-kubernetes-list-type: map
                      taints:
                        description: taints are kept on the servers' Nodes by Cluster
                          API, which needs its MachineTaintPropagation feature gate
                          for that.
                        items:
                          description: MachineTaint defines a taint equivalent to
                            corev1.Taint, but additionally having a propagation field.
                          properties:
                            effect:
                              description: effect is the effect for the taint. Valid
                                values are NoSchedule, PreferNoSchedule and NoExecute.
                              enum:
                              - NoSchedule
                              - PreferNoSchedule
                              - NoExecute
                              type: string
                            key:
                              description: |-
                                key is the taint key to be applied to a node.
                                Must be a valid qualified name of maximum size 63 characters
                                with an optional subdomain prefix of maximum size 253 characters,
                                separated by a `/`.
                              maxLength: 317
                              minLength: 1
                              pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]$
                              type: string
                            propagation:
                              description: |-
                                propagation defines how this taint should be propagated to nodes.
                                Valid values are 'Always' and 'OnInitialization'.
                                Always: The taint will be continuously reconciled. If it is not set for a node, it will be added during reconciliation.
                                OnInitialization: The taint will be added during node initialization. If it gets removed from the node later on it will not get added again.
                              enum:
                              - Always
                              - OnInitialization
                              type: string
                            value:
                              description: |-
                                value is the taint value corresponding to the taint key.
                                It must be a valid label value of maximum size 63 characters.
                              maxLength: 63
                              minLength: 1
                              pattern: ^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$
                              type: string
                          required:
                          - effect
                          - key
                          - propagation
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-map-keys:
                        - key
                        - effect
                        x-kubernetes-list-type: map
                    type: object
                type: object
              moveEndpoint:
                description: MoveEndpoint asks for the cluster to be moved to a new
                  control-plane endpoint. The old one must work until that has ended.
                properties:
                  host:
                    description: host is the new name or address.
                    maxLength: 253
                    minLength: 1
                    type: string
                  id:
                    description: id names the request, which is acted on once.
                    maxLength: 63
                    minLength: 1
                    type: string
                  port:
                    description: port is the new port.
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                required:
                - host
                - id
                - port
                type: object
              nodeDrainTimeout:
                description: nodeDrainTimeout is machineTemplate.nodeDrainTimeout
                  in v1beta2.
                maxLength: 64
                pattern: ^(0|([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+)$
                type: string
              recover:
                description: |-
                  Recover asks for a cluster to go on from the data of one server. A person must then run the file that
                  `clusterctl k3s recover` writes on that server's host. All other servers' Machines are deleted afterwards.
                properties:
                  from:
                    description: from is the Machine of the server whose data is kept.
                    maxLength: 253
                    minLength: 1
                    type: string
                  id:
                    description: id names the request, which is acted on once.
                    maxLength: 63
                    minLength: 1
                    type: string
                required:
                - from
                - id
                type: object
              remediationStrategy:
                description: |-
                  RemediationStrategy limits how often an unhealthy server is replaced.
                  Replacing a server that itself replaced an unhealthy one within minHealthyPeriod is a retry.
                properties:
                  maxRetry:
                    description: maxRetry is how many retries may follow each other.
                      Unset, there is no limit.
                    format: int32
                    type: integer
                  minHealthyPeriod:
                    description: minHealthyPeriod is the time after a remediation
                      from which a failure counts as a new one. Unset, it is 1h.
                    maxLength: 64
                    pattern: ^(0|([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+)$
                    type: string
                  retryPeriod:
                    description: retryPeriod is the least time from a remediation
                      to its retry, such as 5m. Unset, there is no wait.
                    maxLength: 64
                    pattern: ^(0|([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+)$
                    type: string
                type: object
              replicas:
                default: 1
                format: int32
                type: integer
              restart:
                description: Restart asks for a restart of k3s on every node, one
                  at a time and servers first. Pods keep running.
                properties:
                  id:
                    description: id names the request, which is acted on once. A new
                      one restarts the nodes again.
                    maxLength: 63
                    minLength: 1
                    type: string
                required:
                - id
                type: object
              restore:
                description: Restore asks for the cluster to be brought back to a
                  snapshot. What was written since is lost.
                properties:
                  id:
                    description: |-
                      id tells this request from all others of this cluster. Each ID is acted on once, whatever the outcome,
                      and never if the control plane was created with it.
                    maxLength: 63
                    minLength: 1
                    type: string
                  inPlace:
                    description: |-
                      inPlace restores on the hosts that the servers have, which needs an API server that answers.
                      Unset or false, all servers are replaced.
                    type: boolean
                  machine:
                    description: machine is the server that holds the snapshot on
                      its disk. It needs inPlace.
                    maxLength: 253
                    type: string
                  saveCurrent:
                    description: saveCurrent takes a snapshot first if the cluster
                      still answers, and refuses the restore if that fails. Unset,
                      it is true.
                    type: boolean
                  snapshot:
                    description: snapshot is the name of a snapshot in the cluster's
                      S3 folder, or with machine on that server's disk.
                    maxLength: 512
                    minLength: 1
                    type: string
                  timeoutSeconds:
                    description: timeoutSeconds is how long a server has to fetch
                      and restore the snapshot, a new one to boot too, and so how
                      long its download link is valid. Unset, it is 3600.
                    format: int32
                    maximum: 86400
                    minimum: 60
                    type: integer
                required:
                - id
                - snapshot
                type: object
              rollout:
                description: Rollout sets when and how changes reach the nodes.
                properties:
                  after:
                    description: after replaces, once that time has come, every server
                      made before it.
                    format: date-time
                    type: string
                  before:
                    description: before replaces a server ahead of something that
                      would break it.
                    properties:
                      certificatesExpiryDays:
                        description: |-
                          certificatesExpiryDays replaces a server whose certificates expire within that many days.
                          One that was made under this rule keeps at least half of their lifetime, so that short ones cause no endless rollout.
                        format: int32
                        maximum: 36500
                        minimum: 1
                        type: integer
                    type: object
                  inPlace:
                    description: inPlace sets how running nodes are updated and restarted.
                    properties:
                      allowReplacement:
                        description: allowReplacement lets a change that needs a new
                          host replace the Machine. Unset or false, such a change
                          waits.
                        type: boolean
                      artifacts:
                        description: |-
                          artifacts is where the management cluster fetches a new version, which it then brings to each node.
                          Air-gapped nodes need it. Unset, each node downloads the version itself.
                        properties:
                          secretName:
                            description: secretName is a Secret with the keys `username`
                              and `password`, with `ca.crt`, or with all three.
                            maxLength: 253
                            type: string
                          url:
                            description: url holds `<version>/k3s`, `<version>/sha256sum-<arch>.txt`
                              and, for air-gapped nodes, `<version>/k3s-airgap-images-<arch>.tar.zst`.
                            maxLength: 2048
                            type: string
                        required:
                        - url
                        type: object
                      drain:
                        description: drain evicts a node's Pods before k3s is restarted
                          on it. Unset, Pods keep running.
                        properties:
                          timeoutSeconds:
                            description: timeoutSeconds is how long the Pods have
                              to leave. If some stay, the node is not updated. Unset,
                              it is 600.
                            format: int32
                            maximum: 86400
                            minimum: 1
                            type: integer
                        type: object
                      followSources:
                        description: followSources brings new content of the Secrets
                          and ConfigMaps that a node's spec names to that node, under
                          either strategy.
                        type: boolean
                      postCommands:
                        description: postCommands run in order on the host once it
                          is healthy, and after an undo. One that fails undoes the
                          update.
                        items:
                          maxLength: 131072
                          type: string
                        maxItems: 100
                        type: array
                        x-kubernetes-list-type: atomic
                      preCommands:
                        description: preCommands run in order on the host before an
                          update changes anything. One that fails ends the update.
                        items:
                          maxLength: 131072
                          type: string
                        maxItems: 100
                        type: array
                        x-kubernetes-list-type: atomic
                      renewCertificates:
                        description: |-
                          renewCertificates restarts k3s on each node before its certificates expire, which renews them.
                          Unset, it is true under the strategy InPlace.
                        type: boolean
                      retry:
                        description: retry is any text. A new one has an update that
                          failed tried again.
                        maxLength: 63
                        type: string
                      timeoutSeconds:
                        description: |-
                          timeoutSeconds is how long a node has to become healthy before it undoes its update.
                          It also bounds each list of commands. Unset, it is 600.
                        format: int32
                        maximum: 86400
                        minimum: 30
                        type: integer
                      workers:
                        description: |-
                          workers lets KThrees' Runtime Extension update the cluster's MachineDeployments in place.
                          Unset, it is true under the strategy InPlace.
                        type: boolean
                    type: object
                  maintenance:
                    description: maintenance sets when servers may be replaced and
                      nodes updated. It does not bind repairs.
                    properties:
                      defragment:
                        description: |-
                          defragment lets KThrees defragment etcd's members, one at a time, when that frees enough.
                          Unset, it is true if there are windows, and under the strategy InPlace.
                        type: boolean
                      hold:
                        description: hold lets no work on a node begin for as long
                          as it is true.
                        type: boolean
                      timeZone:
                        description: timeZone is the IANA name of the zone that the
                          windows are in, such as Europe/Oslo. Unset, it is UTC.
                        maxLength: 64
                        type: string
                      windows:
                        description: windows are the times at which work on a node
                          may begin. Without any, it may begin at any time.
                        items:
                          description: MaintenanceWindow is a time that comes back
                            every week.
                          properties:
                            days:
                              description: days are those on which the window opens.
                                Without any, it opens every day.
                              items:
                                enum:
                                - Monday
                                - Tuesday
                                - Wednesday
                                - Thursday
                                - Friday
                                - Saturday
                                - Sunday
                                type: string
                              maxItems: 7
                              type: array
                              x-kubernetes-list-type: atomic
                            end:
                              description: end is the time of day at which it closes.
                                One that is not after start is on the next day.
                              maxLength: 5
                              type: string
                            start:
                              description: start is the time of day at which it opens,
                                in quotes, such as "22:30".
                              maxLength: 5
                              type: string
                          required:
                          - end
                          - start
                          type: object
                        maxItems: 50
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  maxMachineAgeDays:
                    description: maxMachineAgeDays replaces each server when it is
                      that old.
                    format: int32
                    maximum: 36500
                    minimum: 1
                    type: integer
                  snapshotBeforeUpgrade:
                    description: snapshotBeforeUpgrade lets no server run a new version
                      until a snapshot of etcd is in S3.
                    type: boolean
                  strategy:
                    description: strategy sets whether a change replaces the servers
                      or updates them in place.
                    properties:
                      rollingUpdate:
                        description: rollingUpdate sets how servers are replaced.
                          Under InPlace it applies if inPlace.allowReplacement is
                          true.
                        properties:
                          maxSurge:
                            anyOf:
                            - type: integer
                            - type: string
                            description: |-
                              maxSurge is 1 to add each new server before an old one leaves, which is also what unset means.
                              It is 0 to remove the old one first, which needs no spare host and at least three replicas, or two with a datastore.
                            x-kubernetes-int-or-string: true
                        type: object
                      type:
                        description: type is RollingUpdate to replace the servers,
                          which is also what unset means, or InPlace to update them
                          where they run.
                        enum:
                        - RollingUpdate
                        - InPlace
                        type: string
                    type: object
                type: object
              rotate:
                description: Rotate asks for new credentials on the running nodes,
                  which restart one at a time. No Machine is replaced.
                properties:
                  id:
                    description: id names the request, which is acted on once. Once
                      the cluster has a new credential, removing the request does
                      not end the rotation.
                    maxLength: 63
                    minLength: 1
                    type: string
                  kind:
                    description: |-
                      kind is Certificates for those of the nodes, Token for the passwords of servers and workers,
                      EncryptionKey for the key that encrypts Secrets, or CA for the server, client and etcd CAs.
                    enum:
                    - Certificates
                    - Token
                    - EncryptionKey
                    - CA
                    type: string
                  secretName:
                    description: |-
                      secretName is a Secret with the new values, which credentials that you brought need. For Token its keys are `token` and `agent-token`.
                      For CA they are `ca.crt`, `ca.key`, `cca.crt`, `cca.key`, `etcd.crt` and `etcd.key`. What it leaves out is generated.
                    maxLength: 253
                    type: string
                required:
                - id
                - kind
                type: object
              upgradeAfter:
                description: upgradeAfter is rolloutAfter in v1beta2.
                format: date-time
                type: string
              version:
                maxLength: 256
                type: string
            required:
            - version
            type: object
          status:
            description: status is the control plane as last observed.
            properties:
              availableReplicas:
                description: availableReplicas counts the Machines whose Available
                  condition is true.
                format: int32
                type: integer
              certificates:
                description: certificates says when those of each server, of the workers
                  that are due first, and the CAs expire.
                items:
                  description: CertificateStatus says when the certificates of a node,
                    or a CA, expire.
                  properties:
                    estimated:
                      description: estimated is true if no certificate could be read,
                        and expiry is a year after the Machine was made.
                      type: boolean
                    expiry:
                      description: expiry is when they expire.
                      format: date-time
                      type: string
                    kind:
                      description: kind is Machine for a server or a worker, and Secret
                        for a CA.
                      maxLength: 32
                      type: string
                    name:
                      description: name is that object's.
                      maxLength: 253
                      type: string
                  required:
                  - expiry
                  - kind
                  - name
                  type: object
                maxItems: 200
                type: array
                x-kubernetes-list-type: atomic
              conditions:
                description: conditions say what the control plane is doing, and why.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              datastore:
                description: 'datastore is where the cluster keeps its data: Etcd,
                  SQLite or External.'
                maxLength: 32
                type: string
              etcdMembers:
                description: etcdMembers is etcd's member list. It is empty while
                  that cannot be read.
                items:
                  description: EtcdMemberStatus describes a member of etcd.
                  properties:
                    databaseMiB:
                      description: databaseMiB is the size of the member's database,
                        rounded up to 16 MiB. It is unset while that is not known.
                      format: int64
                      type: integer
                    healthy:
                      description: healthy is unset while that is not known.
                      type: boolean
                    machine:
                      description: machine is the member's Machine, if it has one.
                      maxLength: 253
                      type: string
                    name:
                      description: name is the member's name, or its ID until it has
                        started.
                      maxLength: 512
                      type: string
                    quotaMiB:
                      description: quotaMiB is the size at which etcd stops taking
                        writes.
                      format: int64
                      type: integer
                    role:
                      description: role is Leader, Voter or Learner.
                      maxLength: 32
                      type: string
                  required:
                  - name
                  - role
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              initialization:
                description: initialization tells Cluster API that workers can join.
                properties:
                  controlPlaneInitialized:
                    description: controlPlaneInitialized is true once the API server
                      has answered. It waits for no Node and no Pod.
                    type: boolean
                type: object
              initialized:
                description: initialized repeats initialization.controlPlaneInitialized
                  for older scripts.
                type: boolean
              lastRemediation:
                description: lastRemediation is the latest replacement of an unhealthy
                  server.
                properties:
                  machine:
                    description: machine is the Machine that was deleted.
                    maxLength: 253
                    type: string
                  retryCount:
                    description: retryCount is how many replacements in a row had
                      failed before.
                    format: int32
                    type: integer
                  timestamp:
                    description: timestamp is when it was deleted.
                    format: date-time
                    type: string
                required:
                - machine
                - retryCount
                - timestamp
                type: object
              lastSnapshot:
                description: 'lastSnapshot is the newest good snapshot that is known:
                  in S3, if that is set up.'
                properties:
                  location:
                    description: location is an `s3://` URL, or a `file://` URL with
                      the name of the server's Node as its host.
                    maxLength: 4096
                    type: string
                  name:
                    description: name is what a restore request names.
                    maxLength: 512
                    type: string
                  time:
                    description: time is when it was taken.
                    format: date-time
                    type: string
                required:
                - location
                - name
                - time
                type: object
              link:
                description: link is how the link stands, if the cluster has one.
                properties:
                  connectedMachines:
                    description: connectedMachines counts the servers and workers
                      whose link is up.
                    format: int32
                    type: integer
                  offlineSince:
                    description: offlineSince is when the site went out of reach.
                      It is unset while any of its nodes answers.
                    format: date-time
                    type: string
                type: object
              observedGeneration:
                description: observedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              operation:
                description: operation is how the latest rotation, recovery, restore
                  in place or move of the endpoint has fared. The OperationSucceeded
                  condition says why.
                properties:
                  id:
                    description: id is the request's.
                    maxLength: 63
                    type: string
                  kind:
                    description: kind is RotateCertificates, RotateToken, RotateEncryptionKey,
                      RotateCA, Recover, RestoreInPlace, MoveEndpoint or MigrateToEtcd.
                    maxLength: 32
                    type: string
                  phase:
                    description: phase is Running, and in the end Succeeded, Failed,
                      Refused or Ignored.
                    maxLength: 32
                    type: string
                  steps:
                    description: steps are those of the operation, in order.
                    items:
                      description: OperationStep is one step of an operation.
                      properties:
                        name:
                          description: name says what the step does.
                          maxLength: 64
                          type: string
                        remainingMachines:
                          description: remainingMachines counts the Machines that
                            a running step has yet to reach.
                          format: int32
                          type: integer
                        state:
                          description: state is Pending, Running, Done or Failed.
                          maxLength: 32
                          type: string
                      required:
                      - name
                      - state
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - id
                - kind
                - phase
                type: object
              ready:
                description: ready repeats the Available condition for older scripts.
                type: boolean
              readyReplicas:
                description: readyReplicas counts the Machines whose Ready condition
                  is true.
                format: int32
                type: integer
              replicas:
                description: replicas counts the Machines, those being deleted included.
                format: int32
                type: integer
              restart:
                description: restart is how the latest restart request has fared.
                  The NodesUpdated condition says what it waits for.
                properties:
                  id:
                    description: id is that of the request.
                    maxLength: 63
                    type: string
                  remainingMachines:
                    description: remainingMachines counts the Machines that have yet
                      to restart.
                    format: int32
                    type: integer
                required:
                - id
                - remainingMachines
                type: object
              restore:
                description: restore is how the latest restore request has fared.
                  The Restored condition says why.
                properties:
                  id:
                    description: id is the request's.
                    maxLength: 63
                    type: string
                  phase:
                    description: phase is Checking, RemovingServers or Restoring,
                      and in the end Succeeded, Failed, Refused or Ignored.
                    maxLength: 32
                    type: string
                required:
                - id
                - phase
                type: object
              selector:
                description: selector is the label selector of the servers' Machines.
                maxLength: 4096
                type: string
              unavailableReplicas:
                description: unavailableReplicas is replicas less readyReplicas, for
                  older scripts.
                format: int32
                type: integer
              upToDateReplicas:
                description: upToDateReplicas counts the Machines that match the spec.
                format: int32
                type: integer
              updatedReplicas:
                description: updatedReplicas repeats upToDateReplicas for older scripts.
                format: int32
                type: integer
              version:
                description: version repeats the first entry of versions.
                maxLength: 256
                type: string
              versions:
                description: versions counts the Machines of each version, oldest
                  first. It is empty until the cluster is initialized.
                items:
                  description: StatusVersion groups version-related status information.
                  properties:
                    replicas:
                      description: replicas is the number of replicas at this version.
                      format: int32
                      minimum: 1
                      type: integer
                    version:
                      description: version is the Kubernetes version.
                      maxLength: 256
                      minLength: 1
                      type: string
                  required:
                  - version
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - version
                x-kubernetes-list-type: map
            type: object
        type: object
    served: true
    storage: false
    subresources:
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
      name: Cluster
      type: string
    - jsonPath: .status.initialization.controlPlaneInitialized
      name: Initialized
      type: boolean
    - jsonPath: .status.conditions[?(@.type=="Available")].status
      name: Available
      type: string
    - jsonPath: .spec.replicas
      name: Desired
      type: integer
    - jsonPath: .status.replicas
      name: Current
      type: integer
    - jsonPath: .status.readyReplicas
      name: Ready
      type: integer
    - jsonPath: .status.upToDateReplicas
      name: Up-to-date
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Settled")].reason
      name: State
      type: string
    - jsonPath: .status.conditions[?(@.type=="Paused")].status
      name: Paused
      priority: 10
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.version
      name: Version
      type: string
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: KThreesControlPlane runs the k3s servers of one Cluster.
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
            description: spec is the desired control plane.
            properties:
              cloudConfig:
                description: cloudConfig keeps a cloud controller's credentials in
                  the workload cluster. A change replaces no server.
                properties:
                  name:
                    description: name is the Secret's name in the workload cluster.
                      Unset, it is cloud-config.
                    maxLength: 253
                    type: string
                  openStack:
                    description: openStack makes the key `cloud.conf` from the Secret
                      that the OpenStack infrastructure provider uses.
                    properties:
                      cloudName:
                        description: cloudName is the entry of clouds.yaml to use.
                        maxLength: 256
                        type: string
                      extraSections:
                        description: extraSections is text in cloud.conf's own syntax,
                          such as a section [LoadBalancer]. It is added unchanged.
                        maxLength: 65536
                        type: string
                      metadata:
                        description: metadata holds settings of the section [Metadata].
                        properties:
                          searchOrder:
                            description: searchOrder is where an instance's metadata
                              is looked for, in order. Unset, `search-order` is not
                              written.
                            items:
                              enum:
                              - configDrive
                              - metadataService
                              type: string
                            maxItems: 2
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                      mountPath:
                        description: mountPath is where the cloud controller mounts
                          the Secret, and so finds `cacert`. Unset, it is /etc/config.
                        maxLength: 4096
                        type: string
                      secretName:
                        description: secretName is a Secret in the control plane's
                          namespace, with the key `clouds.yaml` and optionally `cacert`.
                        maxLength: 253
                        type: string
                    required:
                    - cloudName
                    - secretName
                    type: object
                  secret:
                    description: secret copies the keys of a Secret as they are.
                    properties:
                      name:
                        description: name is a Secret in the control plane's namespace.
                        maxLength: 253
                        type: string
                    required:
                    - name
                    type: object
                type: object
              initialDatastore:
                description: |-
                  initialDatastore is Etcd, which is also what unset means, or SQLite, which writes less to a single server's disk.
                  SQLite needs the strategy InPlace. Raising replicas moves the cluster to etcd for good; status.datastore says where it is.
                enum:
                - Etcd
                - SQLite
                type: string
              kthreesConfigSpec:
                description: kthreesConfigSpec is the configuration of each server.
                  A change reaches the servers as rollout.strategy says.
                properties:
                  agentConfig:
                    description: agentConfig holds the settings of every node, servers
                      included.
                    properties:
                      airGapped:
                        description: airGapped installs with a script and a k3s binary
                          that the image already holds, and downloads nothing.
                        type: boolean
                      airGappedInstallScriptPath:
                        description: airGappedInstallScriptPath is the script that
                          airGapped runs. Unset, it is /opt/install.sh.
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
                        description: kubeProxyArgs are `flag=value` arguments of kube-proxy.
                        items:
                          maxLength: 8192
                          type: string
                        maxItems: 256
                        type: array
                        x-kubernetes-list-type: atomic
                      kubeletArgs:
                        description: kubeletArgs are `flag=value` arguments of the
                          kubelet.
                        items:
                          maxLength: 8192
                          type: string
                        maxItems: 256
                        type: array
                        x-kubernetes-list-type: atomic
                      nodeExternalIP:
                        description: nodeExternalIP holds the Node's external addresses,
                          separated by commas.
                        maxLength: 2048
                        type: string
                      nodeIP:
                        description: nodeIP holds the Node's internal addresses, separated
                          by commas. Unset, k3s takes that of the default route.
                        maxLength: 2048
                        type: string
                      nodeIPFrom:
                        description: nodeIPFrom picks the Node's internal addresses
                          at the first boot, in place of nodeIP. It needs no jinja.
                        properties:
                          interface:
                            description: interface is the only one to look at. Without
                              subnets, its first IPv4 address is taken, or else its
                              first IPv6 one.
                            maxLength: 15
                            type: string
                          subnets:
                            description: 'subnets gives one address from each: one
                              range, or an IPv4 and an IPv6 one.'
                            items:
                              maxLength: 64
                              type: string
                            maxItems: 2
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                      nodeLabels:
                        description: nodeLabels are `key=value` labels that the kubelet
                          registers with.
                        items:
                          maxLength: 2048
                          type: string
                        maxItems: 256
                        type: array
                        x-kubernetes-list-type: atomic
                      nodeName:
                        description: nodeName is the Node's name, usually jinja such
                          as `{{ ds.meta_data.local_hostname }}`. Unset, k3s uses
                          the host name.
                        maxLength: 2048
                        type: string
                      nodeTaints:
                        description: nodeTaints are `key=value:Effect` taints that
                          the kubelet registers with.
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
                    description: compress gzips the user data, and wraps it in a form
                      that is text.
                    type: boolean
                  extraUserData:
                    description: extraUserData is a cloud-config document, or under
                      Ignition an Ignition v3 config, that is merged with ours.
                    maxLength: 262144
                    type: string
                  files:
                    description: files are written before any command runs.
                    items:
                      description: File is a file to write on the node.
                      properties:
                        append:
                          description: append adds the content, as whole lines, to
                            what the file has. The file keeps its owner and permissions.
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
                              description: configMap is a key of a ConfigMap in the
                                same namespace, in its data or binaryData.
                              properties:
                                key:
                                  description: key is the key in the object's data.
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
                              description: secret is a key of a Secret in the same
                                namespace.
                              properties:
                                key:
                                  description: key is the key in the object's data.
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
                          description: encoding says how the given content is encoded.
                            The file lands decoded.
                          enum:
                          - base64
                          - gzip
                          - gzip+base64
                          type: string
                        owner:
                          description: owner is `user:group`, by name or number. Unset,
                            it is root.
                          maxLength: 256
                          type: string
                        path:
                          description: path is absolute.
                          maxLength: 4096
                          type: string
                        permissions:
                          description: permissions is an octal mode in quotes, such
                            as "0640". Unset, it is 0644.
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
                    description: format is the boot system of the image. Unset, it
                      is cloud-config. Ignition has no jinja.
                    enum:
                    - cloud-config
                    - ignition
                    type: string
                  hardening:
                    description: hardening applies a profile of settings. CIS follows
                      k3s's guide to that benchmark. What you set yourself wins over
                      it.
                    enum:
                    - CIS
                    type: string
                  install:
                    description: install sets where k3s comes from and how it is verified.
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
                        description: env holds further variables for the install script,
                          such as INSTALL_K3S_BIN_DIR.
                        maxProperties: 100
                        type: object
                      scriptSHA256:
                        description: scriptSHA256 is the checksum that the script
                          must have, in hexadecimal.
                        maxLength: 64
                        type: string
                      scriptURL:
                        description: scriptURL is where k3s's install script is fetched
                          from. Unset, it is https://get.k3s.io.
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
                    description: kernelModules are loaded before k3s starts, and at
                      each later boot.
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
                        description: enabled sets up an NTP client. Unset, it is true
                          if there are servers; false leaves the image's own setting
                          alone.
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
                    description: proxy is the HTTP proxy of the install, of k3s and
                      of containerd.
                    properties:
                      httpProxy:
                        description: httpProxy is the URL of the proxy for plain HTTP.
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
                          description: RegistryConfig holds the credentials and TLS
                            settings of one host.
                          properties:
                            authSecretName:
                              description: authSecretName is a Secret with the keys
                                `username` and `password`, or `identity_token`.
                              maxLength: 253
                              type: string
                            insecureSkipVerify:
                              description: insecureSkipVerify accepts any certificate
                                from this host.
                              type: boolean
                            tlsSecretName:
                              description: tlsSecretName is a Secret with the key
                                `ca.crt`, a client certificate in `tls.crt` and `tls.key`,
                                or all three.
                              maxLength: 253
                              type: string
                          type: object
                        description: configs holds credentials and TLS settings, by
                          the `host` or `host:port` that is contacted.
                        maxProperties: 100
                        type: object
                      mirrors:
                        additionalProperties:
                          description: RegistryMirror says where one registry's images
                            are pulled from.
                          properties:
                            endpoint:
                              description: endpoint holds URLs that are tried in order,
                                before the registry itself.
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
                              description: rewrite maps regular expressions over a
                                repository's name to its name on the mirror.
                              maxProperties: 100
                              type: object
                          type: object
                        description: mirrors says where images are pulled from, by
                          the registry in their name. `*` stands for all others.
                        maxProperties: 100
                        type: object
                    type: object
                  serverConfig:
                    description: serverConfig holds the settings of servers. A worker
                      reads only cloudProviderName from it.
                    properties:
                      advertiseAddress:
                        description: advertiseAddress is the address at which other
                          nodes reach this server.
                        maxLength: 2048
                        type: string
                      advertisePort:
                        description: advertisePort is the port at which other nodes
                          reach this server. Unset, it is httpsListenPort.
                        maxLength: 2048
                        type: string
                      bindAddress:
                        description: bindAddress is the address that k3s listens on.
                          Unset, it listens on all.
                        maxLength: 2048
                        type: string
                      cloudProviderName:
                        description: cloudProviderName is the kubelet's `cloud-provider`,
                          on every role. Unset, it becomes `external`; an empty string
                          passes nothing.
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
                        description: disableKubeProxy turns off kube-proxy on all
                          nodes.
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
                        description: etcdSnapshots sets when the servers take snapshots
                          of etcd, and where those go.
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
                              it replaces the servers; a change within it does not.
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
                            description: schedule is a cron expression, in the servers'
                              time zone. Unset, it is `0 */12 * * *`.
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
                        description: kubeControllerManagerArgs are `flag=value` arguments
                          of the controller manager.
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
                        description: secretsEncryption encrypts Secrets in the datastore.
                          Fixed once the cluster is initialized.
                        type: boolean
                      serviceCidr:
                        description: |-
                          serviceCidr holds the Service ranges, separated by commas. Unset, it comes from the Cluster's clusterNetwork.services.
                          Fixed once the cluster is initialized.
                        maxLength: 2048
                        type: string
                      systemDefaultRegistry:
                        description: systemDefaultRegistry is the registry from which
                          all nodes pull k3s's own images.
                        maxLength: 2048
                        type: string
                      tlsSan:
                        description: tlsSan holds further names and addresses for
                          the API server's certificate. The control-plane endpoint
                          is always added.
                        items:
                          maxLength: 2048
                          type: string
                        maxItems: 256
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  stopOnCommandFailure:
                    description: stopOnCommandFailure makes a command that fails end
                      the boot. Unset or false, the boot goes on.
                    type: boolean
                  sysctls:
                    additionalProperties:
                      description: SysctlValue is that of a kernel setting. A number
                        needs quotes.
                      maxLength: 1024
                      type: string
                    description: sysctls are kernel settings by name, such as `vm.max_map_count`.
                      They are set after the modules are loaded, and at each later
                      boot.
                    maxProperties: 200
                    type: object
                  users:
                    description: users are accounts to create. Under cloud-init they
                      replace the image's default user.
                    items:
                      description: User is an account to create on the node.
                      properties:
                        gecos:
                          description: gecos is the account's comment, usually a full
                            name.
                          maxLength: 256
                          type: string
                        groups:
                          description: groups holds further groups, separated by commas.
                          maxLength: 1024
                          type: string
                        homeDir:
                          description: homeDir is the home directory. Unset, it is
                            under /home.
                          maxLength: 4096
                          type: string
                        lockPassword:
                          description: lockPassword forbids logging in with the password.
                            Unset, it is true.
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
                          description: passwdFrom takes the hashed password from a
                            Secret, instead of passwd.
                          properties:
                            secret:
                              description: secret is a key of a Secret in the same
                                namespace.
                              properties:
                                key:
                                  description: key is the key in the object's data.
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
                          description: primaryGroup is the account's own group. Unset,
                            it is a new group of the account's name.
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
                          description: sudo is a sudoers rule without the name, such
                            as `ALL=(ALL) NOPASSWD:ALL`.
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
              kubeconfig:
                description: kubeconfig sets how the management cluster reaches a
                  cluster that has no link.
                properties:
                  proxySecretName:
                    description: proxySecretName names a Secret whose keys username
                      and password that proxy asks for.
                    maxLength: 253
                    type: string
                  proxyURL:
                    description: proxyURL is an http, https or socks5 proxy through
                      which the management cluster reaches the control-plane endpoint.
                    maxLength: 512
                    type: string
                type: object
              link:
                description: link has the nodes dial out to the management cluster,
                  so that a site needs no inbound route, and reports why a boot fails.
                properties:
                  enabled:
                    description: enabled turns the link on, for new and for running
                      nodes. It needs the gateway. No Machine is replaced, and k3s
                      does not restart.
                    type: boolean
                  fallbackURLs:
                    description: |-
                      fallbackURLs are those of other gateways, which the nodes try when that of this management cluster does not take them.
                      Name the target's here before clusterctl move.
                    items:
                      maxLength: 280
                      type: string
                    maxItems: 3
                    type: array
                    x-kubernetes-list-type: set
                type: object
              machineNaming:
                description: machineNaming sets how new Machines are named.
                properties:
                  template:
                    description: |-
                      template is a Go template over `.cluster.name`, `.kthreesControlPlane.name` and `.random`, which it must use.
                      Unset, it is `{{ .kthreesControlPlane.name }}-{{ .random }}`. A name is cut to 63 characters and then ends in the random part.
                    maxLength: 256
                    type: string
                type: object
              machineTemplate:
                description: machineTemplate describes the servers' Machines.
                properties:
                  infrastructureRef:
                    description: |-
                      infrastructureRef is used when spec.infrastructureRef is unset. Only its API group, kind and name count.

                      Deprecated: use spec.infrastructureRef.
                    properties:
                      apiVersion:
                        description: API version of the referent.
                        type: string
                      fieldPath:
                        description: |-
                          If referring to a piece of an object instead of an entire object, this string
                          should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                          For example, if the object reference is to a container within a pod, this would take on a value like:
                          "spec.containers{name}" (where "name" refers to the name of the container that triggered
                          the event) or if no container name is specified "spec.containers[2]" (container with
                          index 2 in this pod). This syntax is chosen only to have some well-defined way of
                          referencing a part of an object.
                        type: string
                      kind:
                        description: |-
                          Kind of the referent.
                          More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                        type: string
                      name:
                        description: |-
                          Name of the referent.
                          More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                        type: string
                      namespace:
                        description: |-
                          Namespace of the referent.
                          More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                        type: string
                      resourceVersion:
                        description: |-
                          Specific resourceVersion to which this reference is made, if any.
                          More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                        type: string
                      uid:
                        description: |-
                          UID of the referent.
                          More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                        type: string
                    type: object
                    x-kubernetes-map-type: atomic
                  metadata:
                    description: |-
                      metadata holds labels and annotations for each Machine, its KThreesConfig and its infrastructure machine.
                      They change in place.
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
                  nodeDeletionTimeout:
                    description: |-
                      nodeDeletionTimeout is used when spec.deletion.nodeDeletionTimeoutSeconds is unset.

                      Deprecated: use spec.deletion.nodeDeletionTimeoutSeconds.
                    maxLength: 64
                    pattern: ^(0|([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+)$
                    type: string
                  nodeDrainTimeout:
                    description: |-
                      nodeDrainTimeout is used when spec.deletion.nodeDrainTimeoutSeconds is unset.

                      Deprecated: use spec.deletion.nodeDrainTimeoutSeconds.
                    maxLength: 64
                    pattern: ^(0|([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+)$
                    type: string
                  nodeVolumeDetachTimeout:
                    description: |-
                      nodeVolumeDetachTimeout is used when spec.deletion.nodeVolumeDetachTimeoutSeconds is unset.

                      Deprecated: use spec.deletion.nodeVolumeDetachTimeoutSeconds.
                    maxLength: 64
                    pattern: ^(0|([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+)$
                    type: string
                  spec:
                    description: spec holds the Machines' settings.
                    properties:
                      deletion:
                        description: deletion bounds the steps of deleting a Machine.
                        properties:
                          nodeDeletionTimeoutSeconds:
                            description: nodeDeletionTimeoutSeconds bounds the attempts
                              to delete the Node. Unset, Cluster API allows 10; 0
                              means no limit.
                            format: int32
                            minimum: 0
                            type: integer
                          nodeDrainTimeoutSeconds:
                            description: nodeDrainTimeoutSeconds bounds the drain.
                              Unset or 0, there is no limit.
                            format: int32
                            minimum: 0
                            type: integer
                          nodeVolumeDetachTimeoutSeconds:
                            description: nodeVolumeDetachTimeoutSeconds bounds the
                              wait for volumes to detach. Unset or 0, there is no
                              limit.
                            format: int32
                            minimum: 0
                            type: integer
                        type: object
                      infrastructureRef:
                        description: |-
                          infrastructureRef is the infrastructure provider's machine template, in the same namespace.
                          Naming another one replaces the servers.
                        properties:
                          apiGroup:
                            description: |-
                              apiGroup is the group of the resource being referenced.
                              apiGroup must be fully qualified domain name.
                              The corresponding version for this reference will be looked up from the contract
                              labels of the corresponding CRD of the resource being referenced.
                            maxLength: 253
                            minLength: 1
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          kind:
                            description: |-
                              kind of the resource being referenced.
                              kind must consist of alphanumeric characters or '-', start with an alphabetic character, and end with an alphanumeric character.
                            maxLength: 63
                            minLength: 1
                            pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                            type: string
                          name:
                            description: |-
                              name of the resource being referenced.
                              name must consist of lower case alphanumeric characters, '-' or '.', and must start and end with an alphanumeric character.
                            maxLength: 253
                            minLength: 1
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                        required:
                        - apiGroup
                        - kind
                        - name
                        type: object
                      readinessGates:
                        description: |-
                          readinessGates are further conditions that a Machine needs in order to be Ready.
                          AgentHealthy is always added, and with embedded etcd EtcdMemberHealthy.
                        items:
                          description: MachineReadinessGate contains the type of a
                            Machine condition to be used as a readiness gate.
                          properties:
                            conditionType:
                              description: |-
                                conditionType refers to a condition with matching type in the Machine's condition list.
                                If the conditions doesn't exist, it will be treated as unknown.
                                Note: Both Cluster API conditions or conditions added by 3rd party controllers can be used as readiness gates.
                              maxLength: 316
                              minLength: 1
                              pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                              type: string
                            polarity:
                              description: |-
                                polarity of the conditionType specified in this readinessGate.
                                Valid values are Positive, Negative and omitted.
                                When omitted, the default behaviour will be Positive.
                                A positive polarity means that the condition should report a true status under normal conditions.
                                A negative polarity means that the condition should report a false status under normal conditions.
                              enum:
                              - Positive
                              - Negative
                              type: string
                          required:
                          - conditionType
                          type: object
                        maxItems: 30
                        type: array
                        x-kubernetes-list-map-keys:
                        - conditionType
                        x-kubernetes-list-type: map
                      taints:
                        description: taints are kept on the servers' Nodes by Cluster
                          API, which needs its MachineTaintPropagation feature gate
                          for that.
                        items:
                          description: MachineTaint defines a taint equivalent to
                            corev1.Taint, but additionally having a propagation field.
                          properties:
                            effect:
                              description: effect is the effect for the taint. Valid
                                values are NoSchedule, PreferNoSchedule and NoExecute.
                              enum:
                              - NoSchedule
                              - PreferNoSchedule
                              - NoExecute
                              type: string
                            key:
                              description: |-
                                key is the taint key to be applied to a node.
                                Must be a valid qualified name of maximum size 63 characters
                                with an optional subdomain prefix of maximum size 253 characters,
                                separated by a `/`.
                              maxLength: 317
                              minLength: 1
                              pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]$
                              type: string
                            propagation:
                              description: |-
                                propagation defines how this taint should be propagated to nodes.
                                Valid values are 'Always' and 'OnInitialization'.
                                Always: The taint will be continuously reconciled. If it is not set for a node, it will be added during reconciliation.
                                OnInitialization: The taint will be added during node initialization. If it gets removed from the node later on it will not get added again.
                              enum:
                              - Always
                              - OnInitialization
                              type: string
                            value:
                              description: |-
                                value is the taint value corresponding to the taint key.
                                It must be a valid label value of maximum size 63 characters.
                              maxLength: 63
                              minLength: 1
                              pattern: ^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$
                              type: string
                          required:
                          - effect
                          - key
                          - propagation
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-map-keys:
                        - key
                        - effect
                        x-kubernetes-list-type: map
                    type: object
                type: object
              moveEndpoint:
                description: moveEndpoint moves the cluster to a new control-plane
                  endpoint.
                properties:
                  host:
                    description: host is the new name or address.
                    maxLength: 253
                    minLength: 1
                    type: string
                  id:
                    description: id names the request, which is acted on once.
                    maxLength: 63
                    minLength: 1
                    type: string
                  port:
                    description: port is the new port.
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                required:
                - host
                - id
                - port
                type: object
              recover:
                description: recover goes on from one server's data, after the others
                  are lost or its address has changed.
                properties:
                  from:
                    description: from is the Machine of the server whose data is kept.
                    maxLength: 253
                    minLength: 1
                    type: string
                  id:
                    description: id names the request, which is acted on once.
                    maxLength: 63
                    minLength: 1
                    type: string
                required:
                - from
                - id
                type: object
              remediationStrategy:
                description: remediationStrategy limits how often a server that a
                  MachineHealthCheck rejects is replaced.
                properties:
                  maxRetry:
                    description: maxRetry is how many retries may follow each other.
                      Unset, there is no limit.
                    format: int32
                    type: integer
                  minHealthyPeriod:
                    description: minHealthyPeriod is the time after a remediation
                      from which a failure counts as a new one. Unset, it is 1h.
                    maxLength: 64
                    pattern: ^(0|([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+)$
                    type: string
                  retryPeriod:
                    description: retryPeriod is the least time from a remediation
                      to its retry, such as 5m. Unset, there is no wait.
                    maxLength: 64
                    pattern: ^(0|([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+)$
                    type: string
                type: object
              replicas:
                default: 1
                description: replicas is the number of servers. With embedded etcd
                  it must be odd.
                format: int32
                type: integer
              restart:
                description: restart restarts k3s on every node, one at a time and
                  servers first.
                properties:
                  id:
                    description: id names the request, which is acted on once. A new
                      one restarts the nodes again.
                    maxLength: 63
                    minLength: 1
                    type: string
                required:
                - id
                type: object
              restore:
                description: restore brings the cluster back to a snapshot, on new
                  servers or in place.
                properties:
                  id:
                    description: |-
                      id tells this request from all others of this cluster. Each ID is acted on once, whatever the outcome,
                      and never if the control plane was created with it.
                    maxLength: 63
                    minLength: 1
                    type: string
                  inPlace:
                    description: |-
                      inPlace restores on the hosts that the servers have, which needs an API server that answers.
                      Unset or false, all servers are replaced.
                    type: boolean
                  machine:
                    description: machine is the server that holds the snapshot on
                      its disk. It needs inPlace.
                    maxLength: 253
                    type: string
                  saveCurrent:
                    description: saveCurrent takes a snapshot first if the cluster
                      still answers, and refuses the restore if that fails. Unset,
                      it is true.
                    type: boolean
                  snapshot:
                    description: snapshot is the name of a snapshot in the cluster's
                      S3 folder, or with machine on that server's disk.
                    maxLength: 512
                    minLength: 1
                    type: string
                  timeoutSeconds:
                    description: timeoutSeconds is how long a server has to fetch
                      and restore the snapshot, a new one to boot too, and so how
                      long its download link is valid. Unset, it is 3600.
                    format: int32
                    maximum: 86400
                    minimum: 60
                    type: integer
                required:
                - id
                - snapshot
                type: object
              rollout:
                description: rollout sets when and how changes reach the nodes.
                properties:
                  after:
                    description: after replaces, once that time has come, every server
                      made before it.
                    format: date-time
                    type: string
                  before:
                    description: before replaces a server ahead of something that
                      would break it.
                    properties:
                      certificatesExpiryDays:
                        description: |-
                          certificatesExpiryDays replaces a server whose certificates expire within that many days.
                          One that was made under this rule keeps at least half of their lifetime, so that short ones cause no endless rollout.
                        format: int32
                        maximum: 36500
                        minimum: 1
                        type: integer
                    type: object
                  inPlace:
                    description: inPlace sets how running nodes are updated and restarted.
                    properties:
                      allowReplacement:
                        description: allowReplacement lets a change that needs a new
                          host replace the Machine. Unset or false, such a change
                          waits.
                        type: boolean
                      artifacts:
                        description: |-
                          artifacts is where the management cluster fetches a new version, which it then brings to each node.
                          Air-gapped nodes need it. Unset, each node downloads the version itself.
                        properties:
                          secretName:
                            description: secretName is a Secret with the keys `username`
                              and `password`, with `ca.crt`, or with all three.
                            maxLength: 253
                            type: string
                          url:
                            description: url holds `<version>/k3s`, `<version>/sha256sum-<arch>.txt`
                              and, for air-gapped nodes, `<version>/k3s-airgap-images-<arch>.tar.zst`.
                            maxLength: 2048
                            type: string
                        required:
                        - url
                        type: object
                      drain:
                        description: drain evicts a node's Pods before k3s is restarted
                          on it. Unset, Pods keep running.
                        properties:
                          timeoutSeconds:
                            description: timeoutSeconds is how long the Pods have
                              to leave. If some stay, the node is not updated. Unset,
                              it is 600.
                            format: int32
                            maximum: 86400
                            minimum: 1
                            type: integer
                        type: object
                      followSources:
                        description: followSources brings new content of the Secrets
                          and ConfigMaps that a node's spec names to that node, under
                          either strategy.
                        type: boolean
                      postCommands:
                        description: postCommands run in order on the host once it
                          is healthy, and after an undo. One that fails undoes the
                          update.
                        items:
                          maxLength: 131072
                          type: string
                        maxItems: 100
                        type: array
                        x-kubernetes-list-type: atomic
                      preCommands:
                        description: preCommands run in order on the host before an
                          update changes anything. One that fails ends the update.
                        items:
                          maxLength: 131072
                          type: string
                        maxItems: 100
                        type: array
                        x-kubernetes-list-type: atomic
                      renewCertificates:
                        description: |-
                          renewCertificates restarts k3s on each node before its certificates expire, which renews them.
                          Unset, it is true under the strategy InPlace.
                        type: boolean
                      retry:
                        description: retry is any text. A new one has an update that
                          failed tried again.
                        maxLength: 63
                        type: string
                      timeoutSeconds:
                        description: |-
                          timeoutSeconds is how long a node has to become healthy before it undoes its update.
                          It also bounds each list of commands. Unset, it is 600.
                        format: int32
                        maximum: 86400
                        minimum: 30
                        type: integer
                      workers:
                        description: |-
                          workers lets KThrees' Runtime Extension update the cluster's MachineDeployments in place.
                          Unset, it is true under the strategy InPlace.
                        type: boolean
                    type: object
                  maintenance:
                    description: maintenance sets when servers may be replaced and
                      nodes updated. It does not bind repairs.
                    properties:
                      defragment:
                        description: |-
                          defragment lets KThrees defragment etcd's members, one at a time, when that frees enough.
                          Unset, it is true if there are windows, and under the strategy InPlace.
                        type: boolean
                      hold:
                        description: hold lets no work on a node begin for as long
                          as it is true.
                        type: boolean
                      timeZone:
                        description: timeZone is the IANA name of the zone that the
                          windows are in, such as Europe/Oslo. Unset, it is UTC.
                        maxLength: 64
                        type: string
                      windows:
                        description: windows are the times at which work on a node
                          may begin. Without any, it may begin at any time.
                        items:
                          description: MaintenanceWindow is a time that comes back
                            every week.
                          properties:
                            days:
                              description: days are those on which the window opens.
                                Without any, it opens every day.
                              items:
                                enum:
                                - Monday
                                - Tuesday
                                - Wednesday
                                - Thursday
                                - Friday
                                - Saturday
                                - Sunday
                                type: string
                              maxItems: 7
                              type: array
                              x-kubernetes-list-type: atomic
                            end:
                              description: end is the time of day at which it closes.
                                One that is not after start is on the next day.
                              maxLength: 5
                              type: string
                            start:
                              description: start is the time of day at which it opens,
                                in quotes, such as "22:30".
                              maxLength: 5
                              type: string
                          required:
                          - end
                          - start
                          type: object
                        maxItems: 50
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  maxMachineAgeDays:
                    description: maxMachineAgeDays replaces each server when it is
                      that old.
                    format: int32
                    maximum: 36500
                    minimum: 1
                    type: integer
                  snapshotBeforeUpgrade:
                    description: snapshotBeforeUpgrade lets no server run a new version
                      until a snapshot of etcd is in S3.
                    type: boolean
                  strategy:
                    description: strategy sets whether a change replaces the servers
                      or updates them in place.
                    properties:
                      rollingUpdate:
                        description: rollingUpdate sets how servers are replaced.
                          Under InPlace it applies if inPlace.allowReplacement is
                          true.
                        properties:
                          maxSurge:
                            anyOf:
                            - type: integer
                            - type: string
                            description: |-
                              maxSurge is 1 to add each new server before an old one leaves, which is also what unset means.
                              It is 0 to remove the old one first, which needs no spare host and at least three replicas, or two with a datastore.
                            x-kubernetes-int-or-string: true
                        type: object
                      type:
                        description: type is RollingUpdate to replace the servers,
                          which is also what unset means, or InPlace to update them
                          where they run.
                        enum:
                        - RollingUpdate
                        - InPlace
                        type: string
                    type: object
                type: object
              rolloutAfter:
                description: |-
                  rolloutAfter is used when rollout.after is unset.

                  Deprecated: use rollout.after.
                format: date-time
                type: string
              rotate:
                description: rotate gives the running nodes new certificates, tokens,
                  CAs or a new encryption key.
                properties:
                  id:
                    description: id names the request, which is acted on once. Once
                      the cluster has a new credential, removing the request does
                      not end the rotation.
                    maxLength: 63
                    minLength: 1
                    type: string
                  kind:
                    description: |-
                      kind is Certificates for those of the nodes, Token for the passwords of servers and workers,
                      EncryptionKey for the key that encrypts Secrets, or CA for the server, client and etcd CAs.
                    enum:
                    - Certificates
                    - Token
                    - EncryptionKey
                    - CA
                    type: string
                  secretName:
                    description: |-
                      secretName is a Secret with the new values, which credentials that you brought need. For Token its keys are `token` and `agent-token`.
                      For CA they are `ca.crt`, `ca.key`, `cca.crt`, `cca.key`, `etcd.crt` and `etcd.key`. What it leaves out is generated.
                    maxLength: 253
                    type: string
                required:
                - id
                - kind
                type: object
              version:
                description: version is the k3s release of the servers, such as v1.35.1+k3s1.
                  A change reaches the servers as rollout.strategy says.
                maxLength: 256
                type: string
            required:
            - version
            type: object
          status:
            description: status is the control plane as last observed.
            properties:
              availableReplicas:
                description: availableReplicas counts the Machines whose Available
                  condition is true.
                format: int32
                type: integer
              certificates:
                description: certificates says when those of each server, of the workers
                  that are due first, and the CAs expire.
                items:
                  description: CertificateStatus says when the certificates of a node,
                    or a CA, expire.
                  properties:
                    estimated:
                      description: estimated is true if no certificate could be read,
                        and expiry is a year after the Machine was made.
                      type: boolean
                    expiry:
                      description: expiry is when they expire.
                      format: date-time
                      type: string
                    kind:
                      description: kind is Machine for a server or a worker, and Secret
                        for a CA.
                      maxLength: 32
                      type: string
                    name:
                      description: name is that object's.
                      maxLength: 253
                      type: string
                  required:
                  - expiry
                  - kind
                  - name
                  type: object
                maxItems: 200
                type: array
                x-kubernetes-list-type: atomic
              conditions:
                description: conditions say what the control plane is doing, and why.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              datastore:
                description: 'datastore is where the cluster keeps its data: Etcd,
                  SQLite or External.'
                maxLength: 32
                type: string
              etcdMembers:
                description: etcdMembers is etcd's member list. It is empty while
                  that cannot be read.
                items:
                  description: EtcdMemberStatus describes a member of etcd.
                  properties:
                    databaseMiB:
                      description: databaseMiB is the size of the member's database,
                        rounded up to 16 MiB. It is unset while that is not known.
                      format: int64
                      type: integer
                    healthy:
                      description: healthy is unset while that is not known.
                      type: boolean
                    machine:
                      description: machine is the member's Machine, if it has one.
                      maxLength: 253
                      type: string
                    name:
                      description: name is the member's name, or its ID until it has
                        started.
                      maxLength: 512
                      type: string
                    quotaMiB:
                      description: quotaMiB is the size at which etcd stops taking
                        writes.
                      format: int64
                      type: integer
                    role:
                      description: role is Leader, Voter or Learner.
                      maxLength: 32
                      type: string
                  required:
                  - name
                  - role
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              initialization:
                description: initialization tells Cluster API that workers can join.
                properties:
                  controlPlaneInitialized:
                    description: controlPlaneInitialized is true once the API server
                      has answered. It waits for no Node and no Pod.
                    type: boolean
                type: object
              initialized:
                description: initialized repeats initialization.controlPlaneInitialized
                  for older scripts.
                type: boolean
              lastRemediation:
                description: lastRemediation is the latest replacement of an unhealthy
                  server.
                properties:
                  machine:
                    description: machine is the Machine that was deleted.
                    maxLength: 253
                    type: string
                  retryCount:
                    description: retryCount is how many replacements in a row had
                      failed before.
                    format: int32
                    type: integer
                  timestamp:
                    description: timestamp is when it was deleted.
                    format: date-time
                    type: string
                required:
                - machine
                - retryCount
                - timestamp
                type: object
              lastSnapshot:
                description: 'lastSnapshot is the newest good snapshot that is known:
                  in S3, if that is set up.'
                properties:
                  location:
                    description: location is an `s3://` URL, or a `file://` URL with
                      the name of the server's Node as its host.
                    maxLength: 4096
                    type: string
                  name:
                    description: name is what a restore request names.
                    maxLength: 512
                    type: string
                  time:
                    description: time is when it was taken.
                    format: date-time
                    type: string
                required:
                - location
                - name
                - time
                type: object
              link:
                description: link is how the link stands, if the cluster has one.
                properties:
                  connectedMachines:
                    description: connectedMachines counts the servers and workers
                      whose link is up.
                    format: int32
                    type: integer
                  offlineSince:
                    description: offlineSince is when the site went out of reach.
                      It is unset while any of its nodes answers.
                    format: date-time
                    type: string
                type: object
              observedGeneration:
                description: observedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              operation:
                description: operation is how the latest rotation, recovery, restore
                  in place or move of the endpoint has fared. The OperationSucceeded
                  condition says why.
                properties:
                  id:
                    description: id is the request's.
                    maxLength: 63
                    type: string
                  kind:
                    description: kind is RotateCertificates, RotateToken, RotateEncryptionKey,
                      RotateCA, Recover, RestoreInPlace, MoveEndpoint or MigrateToEtcd.
                    maxLength: 32
                    type: string
                  phase:
                    description: phase is Running, and in the end Succeeded, Failed,
                      Refused or Ignored.
                    maxLength: 32
                    type: string
                  steps:
                    description: steps are those of the operation, in order.
                    items:
                      description: OperationStep is one step of an operation.
                      properties:
                        name:
                          description: name says what the step does.
                          maxLength: 64
                          type: string
                        remainingMachines:
                          description: remainingMachines counts the Machines that
                            a running step has yet to reach.
                          format: int32
                          type: integer
                        state:
                          description: state is Pending, Running, Done or Failed.
                          maxLength: 32
                          type: string
                      required:
                      - name
                      - state
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - id
                - kind
                - phase
                type: object
              ready:
                description: ready repeats the Available condition for older scripts.
                type: boolean
              readyReplicas:
                description: readyReplicas counts the Machines whose Ready condition
                  is true.
                format: int32
                type: integer
              replicas:
                description: replicas counts the Machines, those being deleted included.
                format: int32
                type: integer
              restart:
                description: restart is how the latest restart request has fared.
                  The NodesUpdated condition says what it waits for.
                properties:
                  id:
                    description: id is that of the request.
                    maxLength: 63
                    type: string
                  remainingMachines:
                    description: remainingMachines counts the Machines that have yet
                      to restart.
                    format: int32
                    type: integer
                required:
                - id
                - remainingMachines
                type: object
              restore:
                description: restore is how the latest restore request has fared.
                  The Restored condition says why.
                properties:
                  id:
                    description: id is the request's.
                    maxLength: 63
                    type: string
                  phase:
                    description: phase is Checking, RemovingServers or Restoring,
                      and in the end Succeeded, Failed, Refused or Ignored.
                    maxLength: 32
                    type: string
                required:
                - id
                - phase
                type: object
              selector:
                description: selector is the label selector of the servers' Machines.
                maxLength: 4096
                type: string
              unavailableReplicas:
                description: unavailableReplicas is replicas less readyReplicas, for
                  older scripts.
                format: int32
                type: integer
              upToDateReplicas:
                description: upToDateReplicas counts the Machines that match the spec.
                format: int32
                type: integer
              updatedReplicas:
                description: updatedReplicas repeats upToDateReplicas for older scripts.
                format: int32
                type: integer
              version:
                description: version repeats the first entry of versions.
                maxLength: 256
                type: string
              versions:
                description: versions counts the Machines of each version, oldest
                  first. It is empty until the cluster is initialized.
                items:
                  description: StatusVersion groups version-related status information.
                  properties:
                    replicas:
                      description: replicas is the number of replicas at this version.
                      format: int32
                      minimum: 1
                      type: integer
                    version:
                      description: version is the Kubernetes version.
                      maxLength: 256
                      minLength: 1
                      type: string
                  required:
                  - version
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - version
                x-kubernetes-list-type: map
            type: object
        type: object
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
