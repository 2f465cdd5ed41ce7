-- wrk script: POST a request whose marks (see workload.go) are new each time.
-- usage: wrk -t1 -c32 -d5s -s fresh.lua URL -- FILE RUN [TOKEN]
local alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

-- Digits are valid in a PEM's body. This holds the base64 of every three.
local encoded = {}
for i = 0, 999 do
  local digits = string.format("%03d", i)
  local a, b, c = digits:byte(1, 3)
  local text = ""
  for shift = 18, 0, -6 do
    local index = bit.band(bit.rshift(a * 65536 + b * 256 + c, shift), 63) + 1
    text = text .. alphabet:sub(index, index)
  end
  encoded[digits] = text
end

local run
local n = 0
local pieces, marks = {}, {}

local function values()
  local number = string.format("%04d%08d", run, n)
  return { label = string.format("L%08d", n), number = number, ["signature-mark"] = (number:gsub("...", encoded)) }
end

function init(args)
  local file = assert(io.open(args[1], "rb"))
  local body = file:read("*a"):gsub("L00000000", "@label@")
  file:close()
  run = tonumber(args[2])

  -- Each value keeps its length, so the headers are the same in every request.
  local sample = body:gsub("@([%l-]+)@", values())
  local headers = { ["Content-Type"] = "application/json", Authorization = args[3] and "Bearer " .. args[3] }
  local whole = wrk.format("POST", nil, headers, sample):sub(1, -#sample - 1) .. body
  local from = 1
  for start, name, after in whole:gmatch("()@([%l-]+)@()") do
    table.insert(pieces, whole:sub(from, start - 1))
    table.insert(pieces, "")
    marks[#pieces], from = name, after
  end
  table.insert(pieces, whole:sub(from))
  assert(#pieces > 1, "the request has no mark")
end

function request()
  n = n + 1
  local new = values()
  for i, name in pairs(marks) do
    pieces[i] = new[name]
  end
  return table.concat(pieces)
end
