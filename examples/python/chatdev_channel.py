from handraise.chatdev import PromptChannel

channel = PromptChannel(outcomes={"Editor": ["ACCEPT", "REVISE"]}, deadline="1d")

# In a workflow, ChatDev makes this call: GraphExecutor(graph, workspace_hook_factory=lambda runtime: channel)
reply = channel.request(node_id="Editor", task="Is this ready?", inputs="The library opens on Sundays.")
print(reply.text)
