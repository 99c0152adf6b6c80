# Four pods, each of which runs site.yml on a quarter of the hosts. See docs/extensions.md.
apiVersion: batch/v1
kind: Job
metadata:
  name: playbox
spec:
  completionMode: Indexed
  # The same number as after the slash in --slice.
  completions: 4
  parallelism: 4
  # A slice that fails is not run again unasked, and does not stop the others.
  backoffLimitPerIndex: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: playbox
          # Built from the Containerfile.
          image: playbox:latest
          imagePullPolicy: IfNotPresent
          workingDir: /project
          args:
            - run
            - --slice=$(INDEX)/4
            - --inventory=inventory.ini
            - --private-key=/ssh/key
            - --ssh-common-args=-o UserKnownHostsFile=/ssh/known_hosts
            - site.yml
          env:
            - name: INDEX
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: project, mountPath: /project, readOnly: true}
            - {name: ssh, mountPath: /ssh, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: project
          configMap: {name: playbox-project}
        - name: ssh
          secret: {secretName: playbox-ssh, defaultMode: 0440}
        - name: scratch
          emptyDir: {}
