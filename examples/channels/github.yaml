channels:
  - type: github
    repository: example/reviews
    token: ${GITHUB_TOKEN}
    labels: [review]
