# The operator's image. Every Runner Pod pulls it too, for its init container.
image:
  # A host and path to put before the repository, such as "registry.example.com/team".
  registry: ""
  repository: baton
  # The default is the chart's appVersion.
  tag: ""
  # Such as "sha256:...". It takes precedence over the tag.
  digest: ""
  pullPolicy: IfNotPresent

# Pull secrets for the Pods in the release's namespace, as [{name: ...}]. For Runners, see runnerDefaults.
imagePullSecrets: []

# The namespaces that Baton serves, which must exist. The operator gets rights in these alone. Empty means all.
watchNamespaces: []

# Several releases can share a cluster, each in its own namespace and with its own watchNamespaces.
split:
  # Leaves the CRDs, ClusterRoles and admission policies to the first release.
  secondary: false
  # For the first release: the namespaces that the others serve, so that applying to them gives no warning.
  servedByOthers: []

crds:
  # Installs and upgrades the CustomResourceDefinitions. Neither turning this off nor an uninstall deletes them.
  enabled: true

rbac:
  # Adds baton-viewer to the built-in role view, baton-user to edit, and baton-admin to admin.
  aggregate: true

# What every Runner's Pod gets, unless its Agent says otherwise.
# Secrets and ConfigMaps are looked for in the Runner's namespace.
runnerDefaults:
  # What each container asks for, unless a podTemplate sets a request or a lower limit.
  requests: {cpu: 100m, memory: 256Mi}
  # Laid over the generated Pod, whose container is "agent", and under the Agent's own podTemplate.
  podTemplate: {}
  # As [{name: ...}].
  imagePullSecrets: []
  # Sets HTTP_PROXY, HTTPS_PROXY and NO_PROXY, in both cases. The link to the operator uses no proxy.
  proxy:
    http: ""
    https: ""
    # Hosts, domains and ranges to reach directly. Loopback always is.
    noProxy: [.svc, .cluster.local]
  # A ConfigMap with every certificate authority to trust, in PEM. Most tools use it in place of the image's own.
  caBundle:
    configMap: ""
    key: ca-bundle.crt
  # Leaves the user, group and fsGroup for the platform to assign. "auto" does so on OpenShift.
  platformAssignsUser: auto

# The operator keeps NetworkPolicy baton-runners in each namespace that has Runners.
# It admits no ingress, and always allows DNS and the link to the operator.
networkPolicy:
  enabled: true
  # Allows only DNS, the operator and `egress`. Otherwise all but `blockedCIDRs` is allowed.
  # Policies add up, so turn this on if your namespaces deny egress by default.
  strict: false
  # Further egress rules, as in a NetworkPolicy.
  egress: []
  # Where DNS servers are, as a rule's `to`. Empty means anywhere, which suits every kind of node-local cache.
  dns: []
  # Cloud metadata and credential services.
  blockedCIDRs:
    - 169.254.0.0/16
    - 168.63.129.16/32
    - 100.100.100.200/32
    - fe80::/10
    - fd00:ec2::/32
    - fd20:ce::254/128

# Makes evictions, as by `kubectl drain` or a node upgrade, wait until a Runner's turn has ended.
runnerDisruptionBudget:
  enabled: false
  # Each gets a PodDisruptionBudget. The default is watchNamespaces.
  namespaces: []

metrics:
  # Serves /metrics on port 9090 of the Service baton-metrics, in plain HTTP and to anyone who reaches it.
  enabled: true
  # These two need the Prometheus Operator. The labels are those that your Prometheus selects by.
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  prometheusRule:
    enabled: false
    labels: {}
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}

webhooks:
  # Serves signed webhooks as the Service baton-webhooks, in plain HTTP. Put an Ingress with TLS in front of it.
  enabled: false

# A hook that ends idle Runners and releases every finalizer before an uninstall, or stops it while agents work.
# "auto" leaves it out of `helm template`, because whatever applied that output would run the hook at once.
uninstallHook: auto

# The rest is for the operator's own Pods.

# Every replica gives out permits, so with two an upgrade or a lost node pauses no agent.
replicas: 2

resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 1Gi}

# A filter in the syntax of RUST_LOG, such as "baton=debug".
logLevel: info

# More environment variables, as in a container.
extraEnv: []

podLabels: {}
podAnnotations: {}
nodeSelector: {kubernetes.io/os: linux}
tolerations: []
affinity: {}
# Empty spreads the replicas over nodes.
topologySpreadConstraints: []
priorityClassName: ""

# These two pass the restricted Pod Security profile, and leave the user to the image or the platform.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

serviceAccount:
  annotations: {}

# Labels for every object of the chart.
commonLabels: {}
