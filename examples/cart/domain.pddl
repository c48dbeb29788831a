; A cart that takes boxes from room to room, on a battery.
;
;               stores       lab       office
;                  |        /   \        |          | / \  doors, which may be shut
;     dock ====== west ============== east          ====   corridor, always clear
;                                        |
;                                     workshop
;
; Every move takes one step of charge, and only the dock gives any back. End each goal with
; (cart-at dock), and the cart is never stranded: a door stops it going into a room but never
; coming out, and no way through a room is shorter than the corridor. So whichever doors shut
; while it is out, it still has the charge to get home and plan again.

(define (domain cart)
  (:requirements :strips :typing :equality :negative-preconditions)
  (:types place door box level - object
          hall room - place)
  (:constants dock - hall
              full - level)

  (:predicates
    ; What the cart knows of itself.
    (cart-at ?place - place)
    (battery ?level - level)
    (carrying ?box - box)

    ; An order adds (at BOX ROOM) to the state, and another to the goal.
    ; A box that is part of no order need be nowhere.
    (at ?box - box ?room - room)

    ; Sensed: no action opens or shuts a door.
    (open ?door - door)

    ; Constant: the map, and the battery's scale.
    (corridor ?from ?to - hall)
    (doorway ?door - door ?hall - hall ?room - room)
    (drains ?level ?lower - level))

  (:action drive
    :parameters (?from ?to - hall ?level ?lower - level)
    :precondition (and (cart-at ?from) (corridor ?from ?to)
                       (battery ?level) (drains ?level ?lower))
    :effect (and (not (cart-at ?from)) (cart-at ?to)
                 (not (battery ?level)) (battery ?lower)))

  (:action enter
    :parameters (?hall - hall ?door - door ?room - room ?level ?lower - level)
    :precondition (and (cart-at ?hall) (doorway ?door ?hall ?room) (open ?door)
                       (battery ?level) (drains ?level ?lower))
    :effect (and (not (cart-at ?hall)) (cart-at ?room)
                 (not (battery ?level)) (battery ?lower)))

  ; Doors have a push bar on the inside.
  (:action leave
    :parameters (?room - room ?door - door ?hall - hall ?level ?lower - level)
    :precondition (and (cart-at ?room) (doorway ?door ?hall ?room)
                       (battery ?level) (drains ?level ?lower))
    :effect (and (not (cart-at ?room)) (cart-at ?hall)
                 (not (battery ?level)) (battery ?lower)))

  (:action load
    :parameters (?box - box ?room - room)
    :precondition (and (cart-at ?room) (at ?box ?room))
    :effect (and (not (at ?box ?room)) (carrying ?box)))

  (:action unload
    :parameters (?box - box ?room - room)
    :precondition (and (cart-at ?room) (carrying ?box))
    :effect (and (not (carrying ?box)) (at ?box ?room)))

  (:action charge
    :parameters (?level - level)
    :precondition (and (cart-at dock) (battery ?level) (not (= ?level full)))
    :effect (and (not (battery ?level)) (battery full))))
