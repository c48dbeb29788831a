; A bench-top arm with a tool changer, which sorts piles of parts into trays and restacks them.
;
; A tray has room for any number of piles. Only the top of a pile can be lifted, and only by a
; tool that grips it: the magnet takes steel, the suction cup anything flat, the fingers a gear.
; Costs are in seconds. Changing tools is slow, so a good plan does it seldom.

(define (domain arm)
  (:requirements :strips :typing :equality :negative-preconditions :action-costs)
  (:types part tray tool)

  (:predicates
    ; The piles. (in PART TRAY) is said of the bottom part alone.
    (in ?part - part ?tray - tray)
    (on ?part ?below - part)
    (clear ?part - part)

    ; The wrist is bare or has one tool, and the arm is idle or holds one part.
    (bare)
    (mounted ?tool - tool)
    (idle)
    (holding ?part - part)

    ; Sensed: a tool that fails its self-test lifts nothing.
    (faulty ?tool - tool)

    ; Constant.
    (grips ?tool - tool ?part - part))

  (:functions (total-cost) - number)

  (:action mount
    :parameters (?tool - tool)
    :precondition (bare)
    :effect (and (not (bare)) (mounted ?tool) (increase (total-cost) 5)))

  (:action stow
    :parameters (?tool - tool)
    :precondition (and (mounted ?tool) (idle))
    :effect (and (not (mounted ?tool)) (bare) (increase (total-cost) 4)))

  (:action pick
    :parameters (?part - part ?tray - tray ?tool - tool)
    :precondition (and (in ?part ?tray) (clear ?part) (idle)
                       (mounted ?tool) (grips ?tool ?part) (not (faulty ?tool)))
    :effect (and (not (in ?part ?tray)) (not (clear ?part)) (not (idle))
                 (holding ?part) (increase (total-cost) 2)))

  (:action unstack
    :parameters (?part ?below - part ?tool - tool)
    :precondition (and (on ?part ?below) (clear ?part) (idle) (not (= ?part ?below))
                       (mounted ?tool) (grips ?tool ?part) (not (faulty ?tool)))
    :effect (and (not (on ?part ?below)) (not (clear ?part)) (not (idle))
                 (holding ?part) (clear ?below) (increase (total-cost) 2)))

  (:action place
    :parameters (?part - part ?tray - tray)
    :precondition (holding ?part)
    :effect (and (not (holding ?part))
                 (in ?part ?tray) (clear ?part) (idle) (increase (total-cost) 1)))

  ; Slower than place, as the parts must be lined up.
  (:action stack
    :parameters (?part ?below - part)
    :precondition (and (holding ?part) (clear ?below) (not (= ?part ?below)))
    :effect (and (not (holding ?part)) (not (clear ?below))
                 (on ?part ?below) (clear ?part) (idle) (increase (total-cost) 3))))
