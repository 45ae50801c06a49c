# A pod whose service account names an IAM role gets a token for it. It replaces Amazon's EKS pod identity webhook.
# It sets no region, and does not read that webhook's annotations for another audience or lifetime.
apiVersion: podtailor.dev/v1alpha1
kind: PodDefaults
metadata:
  name: cloud-identity
spec:
  namespaceSelector: {}
  variables:
    - name: ROLE
      from: [{serviceAccountAnnotation: eks.amazonaws.com/role-arn}]
      matches: ["arn:*"]
  podTemplate: {enabled: false}
  template:
    spec:
      containers:
        - name: default
          env:
            - {name: AWS_ROLE_ARN, value: $(ROLE)}
            - {name: AWS_WEB_IDENTITY_TOKEN_FILE, value: /var/run/secrets/eks.amazonaws.com/serviceaccount/token}
          volumeMounts:
            - {name: aws-iam-token, mountPath: /var/run/secrets/eks.amazonaws.com/serviceaccount, readOnly: true}
      volumes:
        - name: aws-iam-token
          projected:
            sources:
              - serviceAccountToken: {audience: sts.amazonaws.com, expirationSeconds: 86400, path: token}
