# Submitters have all the inputs, and may see the length of each of their routes.
full_feedback: true
