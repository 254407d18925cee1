{{- /* No namespace may have two operators. Helm itself refuses a second RoleBinding baton-operator in one. */}}
{{- $rbac := "rbac.authorization.k8s.io/v1" }}
{{- if .Values.split.secondary }}
{{- if not .Values.watchNamespaces }}
{{- fail "split.secondary needs the namespaces that this release serves: set watchNamespaces" }}
{{- end }}
{{- if lookup $rbac "ClusterRoleBinding" "" "baton-operator" }}
{{- fail "the first release serves every namespace: upgrade it with watchNamespaces before you add a secondary" }}
{{- end }}
{{- else if not .Values.watchNamespaces }}
{{- range (lookup $rbac "ClusterRoleBinding" "" "").items }}
{{- with regexFind "^baton-operator-cluster-.+" .metadata.name | trimPrefix "baton-operator-cluster-" }}
{{- fail (printf "a secondary release in %s serves some namespaces: set watchNamespaces, or uninstall it" .) }}
{{- end }}
{{- end }}
{{- end }}
