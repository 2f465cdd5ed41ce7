-- wrk script: POST a request whose marks (see workload.go) are new after every REPEATS times.
-- usage: wrk -t1 -c32 -d5s -s fresh.lua URL -- FILE RUN REPEATS [TOKEN]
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

local run, repeats
local sent, n = 0, 0
local pieces, marks = {}, {}

local function number()
  return string.format("%04d%08d", run, n)
end

-- Only the marks that a request has are computed, so that wrk does no needless work.
local values = {
  label = function() return string.format("L%08d", n) end,
  number = number,
  ["signature-mark"] = function() return (number():gsub("...", encoded)) end,
}

function init(args)
  local file = assert(io.open(args[1], "rb"))
  local body = file:read("*a"):gsub("L00000000", "@label@")
  file:close()
  run, repeats = tonumber(args[2]), tonumber(args[3])

  -- Each value keeps its length, so the headers are the same in every request.
  local sample = body:gsub("@([%l-]+)@", function(name) return values[name]() end)
  local headers = { ["Content-Type"] = "application/json", Authorization = args[4] and "Bearer " .. args[4] }
  local whole = wrk.format("POST", nil, headers, sample):sub(1, -#sample - 1) .. body
  local from = 1
  for start, name, after in whole:gmatch("()@([%l-]+)@()") do
    table.insert(pieces, whole:sub(from, start - 1))
    table.insert(pieces, "")
    marks[#pieces], from = values[name], after
  end
  table.insert(pieces, whole:sub(from))
  assert(#pieces > 1, "the request has no mark")
end

function request()
  sent = sent + 1
  n = math.floor(sent / repeats)
  for i, value in pairs(marks) do
    pieces[i] = value()
  end
  return table.concat(pieces)
end
