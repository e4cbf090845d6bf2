let class_at position = ((position * 37) asr 4) land 7

let rec between left score =
  if left = 0 then score
  else match class_at left with
    | 0 | 1 | 2 -> word (left - 1) score
    | 3 | 4 -> number (left - 1) score
    | 5 -> quoted (left - 1) score
    | _ -> between (left - 1) score
and word left score =
  if left = 0 then score
  else if class_at left < 5 then word (left - 1) score
  else between (left - 1) (score + 1)
and number left score =
  if left = 0 then score
  else match class_at left with
    | 3 | 4 -> number (left - 1) score
    | 0 | 1 -> word (left - 1) (score + 2)
    | _ -> between (left - 1) (score + 3)
and quoted left score =
  if left = 0 then score
  else match class_at left with
    | 5 | 6 -> between (left - 1) (score + 5)
    | 7 -> escaped (left - 1) score
    | _ -> quoted (left - 1) score
and escaped left score = if left = 0 then score else quoted (left - 1) (score + 7)

let () = Printf.printf "%d\n" (between 200000000 0)
