model:
  model: team-model
  baseUrl: ${MODEL_URL}
  apiKey: ${MODEL_KEY}
  temperature: 0
  timeoutSeconds: 60
  retry: { maxAttempts: 5 }
embedder: local
