schema_version: 1.0.0
mission: software-dev
profile: minimal
answers:
  project_intent: "Sell things"
selected_paradigms: []
selected_directives: []
selected_tactics: []
available_tools: []
agent_profile:
agent_role:
