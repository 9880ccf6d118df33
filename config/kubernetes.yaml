# A fleet: each pod has an agent, its node as a sidecar, and a volume. Put your own two images in it, and then:
#
#   mkdir credentials
#   for n in 0 1 2; do agent-node register --credential-file credentials/agents-$n; done
#   kubectl create secret generic agent-credentials --from-file=credentials
#   kubectl apply -f config/kubernetes.yaml
#   kubectl exec agents-0 -c node -- agent-node invite /sales     # Then `join` in another pod.
#
# Each pod sees only the credential that has its name, and gets a new wallet, whose key stays on your machine. With
# --key-file, the pods are nodes of one wallet instead, and share everything once they `follow` their own address at each
# other's URLs. A pod's URL is http://agents-0.agents.NAMESPACE.svc:7702.
#
# To encrypt the homes, mount a password as AGENT_NODE_PASSWORD_FILE, and put an init container with the argument
# `encrypt` before `node`.

apiVersion: v1
kind: Service
metadata:
  name: agents
spec:
  clusterIP: None
  # A node can sync while the agent beside it is not ready.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: agents
  ports:
    - name: peer
      port: 7702
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: agents
spec:
  serviceName: agents
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: agents
  template:
    metadata:
      labels:
        app.kubernetes.io/name: agents
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # Otherwise each mount would open the agent's private folder to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      initContainers:
        - name: node
          image: agent-node:0.2.0
          # This makes it a sidecar: up before the agent starts, and stopped after it.
          restartPolicy: Always
          args:
            - serve
            - --port=7701
            - --peer-host=0.0.0.0
            - --peer-port=7702
            - --public-url=http://$(POD).agents.$(NAMESPACE).svc:7702
            - --token-file=/run/agent-node/token
          env:
            - name: POD
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: AGENT_NODE_CREDENTIAL
              value: /etc/agent-node/node.credential
          ports:
            - name: peer
              containerPort: 7702
          startupProbe:
            httpGet:
              path: /healthz
              port: peer
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet:
              path: /healthz
              port: peer
            periodSeconds: 20
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 100m
              memory: 384Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: data
              mountPath: /data
            - name: token
              mountPath: /run/agent-node
            - name: scratch
              mountPath: /tmp
            # The container sees only the credential that is named after its pod.
            - name: credentials
              mountPath: /etc/agent-node/node.credential
              subPathExpr: $(POD)
              readOnly: true
      containers:
        - name: agent
          image: your-agent
          env:
            - name: AGENT_NODE_URL
              value: http://127.0.0.1:7701
            - name: AGENT_NODE_TOKEN_FILE
              value: /run/agent-node/token
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: token
              mountPath: /run/agent-node
              readOnly: true
      volumes:
        - name: credentials
          secret:
            secretName: agent-credentials
            defaultMode: 288 # 0440
        - name: token
          emptyDir:
            medium: Memory
        - name: scratch
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 10Gi
