// The three model APIs, as far as their clients need them. Each turns a request into a list of turns, which are
// `{prompt}` or `{result}`, and a step into the events that answer it. A step is `{tool, input}` or `{text}`.
import { randomUUID } from "node:crypto";

const newId = (prefix) => `${prefix}_${randomUUID().replaceAll("-", "")}`;
const textOf = (value) => (typeof value === "string" ? value : JSON.stringify(value));

const anthropic = {
  path: /\/v1\/messages$/,
  offersTools: ({ tools }) => tools?.length > 0,
  turns: ({ messages }) =>
    messages
      .filter(({ role }) => role === "user")
      .flatMap(({ content }) => content)
      .map((part) =>
        part.type === "tool_result" ? { result: textOf(part.content) } : { prompt: textOf(part) },
      ),
  events({ tool, input, text }, { model }) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const [block, delta] = tool
      ? [
          { type: "tool_use", id: newId("toolu"), name: tool, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(input) },
        ]
      : [
          { type: "text", text: "" },
          { type: "text_delta", text },
        ];
    const message = { id: newId("msg"), type: "message", role: "assistant", model, content: [], usage };
    return [
      { type: "message_start", message },
      { type: "content_block_start", index: 0, content_block: block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: tool ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ];
  },
};

function responseItem({ tool, namespace, input, text }) {
  if (!tool)
    return { type: "message", id: newId("msg"), role: "assistant", content: [{ type: "output_text", text }] };
  const call = { call_id: newId("call"), name: tool };
  return typeof input === "string"
    ? { ...call, type: "custom_tool_call", input }
    : { ...call, type: "function_call", namespace, arguments: JSON.stringify(input) };
}

const openai = {
  path: /\/responses$/,
  offersTools: ({ tools, input }) => tools?.length > 0 || input.some((item) => item.tools),
  turns: ({ input }) =>
    input.flatMap((item) => {
      if (item.type?.endsWith("_output")) return { result: textOf(item.output ?? item) };
      return item.role === "user" ? { prompt: textOf(item.content) } : [];
    }),
  events(step) {
    const id = newId("resp");
    const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };
    return [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", output_index: 0, item: responseItem(step) },
      { type: "response.completed", response: { id, usage } },
    ];
  },
};

const google = {
  path: /:streamGenerateContent$/,
  offersTools: ({ tools }) => tools?.length > 0,
  turns: ({ contents }) =>
    contents
      .filter(({ role }) => role === "user")
      .flatMap(({ parts }) => parts)
      .map(({ functionResponse, text = "" }) =>
        functionResponse ? { result: textOf(functionResponse.response) } : { prompt: text },
      ),
  events: ({ tool, input, text }) => [
    {
      candidates: [
        {
          content: {
            role: "model",
            parts: [tool ? { functionCall: { name: tool, args: input } } : { text }],
          },
          finishReason: "STOP",
        },
      ],
      usageMetadata: { promptTokenCount: 1, candidatesTokenCount: 1, totalTokenCount: 2 },
    },
  ],
};

/** What Gemini CLI speaks after a login with a Google account. */
const codeAssist = {
  path: /\/v1internal:streamGenerateContent$/,
  offersTools: ({ request }) => google.offersTools(request),
  turns: ({ request }) => google.turns(request),
  events: (step) => google.events(step).map((response) => ({ response })),
};

export const PROTOCOLS = [anthropic, openai, codeAssist, google];
