# One task over many repositories: pod N takes line N, and pushes a branch only if the check passes.
#
# Needs: an image with signoff, git and the projects' toolchains; and a secret `signoff` with ANTHROPIC_API_KEY and
# GITHUB_TOKEN. Signoff keeps both out of the commands that it runs.
apiVersion: v1
kind: ConfigMap
metadata:
  name: signoff-task
data:
  TASK: Replace the deprecated datetime.utcnow() with datetime.now(UTC).
  CHECK: python3 -m unittest
  REPOSITORIES: |
    https://git.example.com/team/billing.git
    https://git.example.com/team/search.git
    https://git.example.com/team/mail.git
---
apiVersion: batch/v1
kind: Job
metadata:
  name: signoff-task
spec:
  completionMode: Indexed
  completions: 3 # one for each repository
  parallelism: 2
  backoffLimitPerIndex: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: signoff
          image: example.com/signoff:0.1.0
          workingDir: /job
          env:
            - name: HOME
              value: /job/home
          envFrom:
            - configMapRef:
                name: signoff-task
            - secretRef:
                name: signoff
          command: [bash, -euc]
          args:
            - |
              mkdir "$HOME"
              git config --global user.name Signoff
              git config --global user.email signoff@example.invalid
              git config --global credential.helper '!f() { echo username=token; echo "password=$GITHUB_TOKEN"; }; f'
              git clone --depth 1 "$(sed -n "$((JOB_COMPLETION_INDEX + 1))p" <<<"$REPOSITORIES")" repository
              cd repository
              signoff run --approve --check "$CHECK" --max-cost 2 --report ../receipt.md "$TASK" </dev/null
              git add --all
              git commit --file ../receipt.md
              git push origin HEAD:refs/heads/signoff/task
          resources:
            requests: { cpu: "1", memory: 1Gi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: job
              mountPath: /job
      volumes:
        - name: job
          emptyDir: {}
