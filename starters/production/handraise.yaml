# Where people reach the server. Sign-in links and the links in messages start with it.
# publicUrl: https://reviews.example.com

# Who is asked when nobody else is eligible.
routing:
  fallback: admin
