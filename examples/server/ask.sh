api() { curl --silent --show-error --fail-with-body --header "Authorization: Bearer $HANDRAISE_TOKEN" "$@"; }

api "$URL/v1/questions" --data '{"message": "Deploy 4.18.2?", "outcomes": ["approved", "rejected"]}'
api "$URL/v1/questions?order=urgent&limit=20"
