// Passes OpenCode's events to `decided hook`. It does nothing where that program is missing.
import { execFile } from "node:child_process"

const TOOLS = ["edit", "write", "apply_patch", "question"]

export const Decided = async ({ directory }) => {
  const briefings = new Map()
  const notes = new Map()

  const hook = (event) =>
    new Promise((resolve) => {
      const child = execFile("decided", ["hook"], { cwd: directory, timeout: 30000 }, (error, printed) => {
        try {
          resolve(JSON.parse(printed).hookSpecificOutput)
        } catch {
          resolve({})
        }
      })
      child.stdin?.on("error", () => {}).end(JSON.stringify({ cwd: directory, ...event }))
    })

  return {
    event: async ({ event }) => {
      if (event.type === "session.compacted") briefings.delete(event.properties.sessionID)
    },
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      if (!briefings.has(sessionID)) {
        briefings.set(sessionID, hook({ hook_event_name: "SessionStart", session_id: sessionID }))
      }
      const { additionalContext } = await briefings.get(sessionID)
      // Each item becomes a system message, and some model servers refuse a second one.
      if (additionalContext) output.system[0] = [output.system[0], additionalContext].filter(Boolean).join("\n\n")
    },
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      if (!TOOLS.includes(tool) && !(tool === "bash" && args.command?.includes("spec-kitty"))) return
      const said = await hook({ hook_event_name: "PreToolUse", session_id: sessionID, tool_name: tool, tool_input: args })
      if (said.permissionDecision === "deny") throw new Error(said.permissionDecisionReason)
      if (said.updatedInput) args.command = said.updatedInput.command
      if (said.additionalContext) notes.set(callID, said.additionalContext)
    },
    "tool.execute.after": async ({ callID }, output) => {
      if (notes.has(callID)) output.output += `\n\n${notes.get(callID)}`
      notes.delete(callID)
    },
  }
}
